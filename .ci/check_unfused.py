#!/usr/bin/env python3
"""Fails if the named object files hold a fused multiply-add, which would change a product's bits."""

import re
import subprocess
import sys

FUNCTION = re.compile(r"^[0-9a-f]+ <(.*)>:$")
# x86's vfmadd, vfnmsub, vfmaddsub, vfcmaddc and their kin; Arm's scalar, vector, complex and SVE forms.
FUSED = re.compile(r":\s+(vf[nc]?m(?:add|sub)\w*|fn?m(?:add|sub|la|ls|ad|sb)|fcmla)\s")


def fused_in(object_file: str) -> list[str]:
    """One line for each function that has such an instruction."""
    command = ["objdump", "--disassemble", "--demangle", "--no-show-raw-insn", object_file]
    found = {}
    function = ""
    for line in subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines():
        if label := FUNCTION.match(line):
            function = label[1]
        elif instruction := FUSED.search(line):
            found[function] = f"{object_file}: {instruction[1]} in {function}"
    return list(found.values())


def main(object_files: list[str]) -> None:
    if not object_files:
        sys.exit("no object file is named")
    if found := [line for object_file in object_files for line in fused_in(object_file)]:
        sys.exit("\n".join(found))
    print(f"No fused instruction in {len(object_files)} object files.")


if __name__ == "__main__":
    main(sys.argv[1:])
