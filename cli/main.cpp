// The program `rowmill`. Results go to standard output; messages and progress go to standard error.
#include "commands.hpp"
#include "signals.hpp"

int main(int count, char** words) {
  using namespace rowmill::cli;
  install_signal_handlers();
  const program offered{
      .name = "rowmill",
      .summary = "Multiplies sparse matrices on CPUs and NVIDIA GPUs, with the same bits on each.",
      .example = "rowmill multiply a.mtx b.mtx -o c.mtx",
      .commands = {
          {"multiply", run_multiply,
           "Examples:\n"
           "  rowmill multiply a.mtx b.mtx -o c.mtx\n"
           "  rowmill multiply a.npz --transpose-b -o gram.npz    A times its transpose\n"
           "  rowmill multiply a.mtx.gz --dry-run                 the size of A squared\n"
           "  rowmill multiply a.mtx -o c.npz --memory-limit 1G   a result of any size\n"
           "  rowmill multiply x.npz --transpose-b --drop-diagonal --top-k 10 -o nearest.npz\n"
           "  rowmill multiply ratings.csv --transpose-a --score cosine --top-k 10 -o similar.csv"},
          {"triple", run_triple, "Example:\n  rowmill triple a.mtx p.mtx -o coarse.mtx"},
          {"nearest", run_search, "Example:\n  rowmill nearest x.npz -k 10 --metric cosine -o nearest.csv"},
          {"within", run_search, "Example:\n  rowmill within queries.npz x.npz --radius 0.5 -o close.npz"},
          {"info", run_info},
          {"convert", run_convert, "Example:\n  rowmill convert a.mtx.gz a.npz"},
          {"spy", run_spy},
          {"run", run_program, "Example:\n  rowmill run --report python solver.py --levels 5"},
          {"devices", run_devices}}};
  return parse_and_run(offered, count, words);
}
