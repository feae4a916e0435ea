#!/usr/bin/env bash
# try-install.sh WAY [OPTION...]: gets rowmill as a user would, in a temporary folder, and multiplies with it on the
# CPU and on any GPU. These are the ways that take a build of their own; `make test` tries the others.
#
#   fetch    FetchContent, from the last commit. The options are CMake's
#   wheel    The sdist, its wheel, and a clean environment. The options are those of `python -m build`
#   dist     The wheels in dist/, with no compiler. The options are versions of Python, which micromamba fetches
#   jar      `make java` on the last commit, then the jar alone. The options are make's
#   debian   `make run` and `make test` on the last commit, in a minimal Debian. Needs root and debootstrap
set -euo pipefail
source=$(realpath "$(dirname "$0")/..")
folder=$(mktemp -d)
trap 'rm -rf --one-file-system "$folder"' EXIT
cd "$folder"

copy_last_commit() {
  mkdir -p "$1"
  git -C "$source" archive HEAD | tar -x -C "$1"
}

try_fetch() {
  cmake -S "$source/tests/package/consumer" -B . -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DROWMILL_URL="file://$source" -DROWMILL_COMMIT="$(git -C "$source" rev-parse HEAD)" "$@"
  cmake --build .
  ./multiply_anywhere | tee printed
  [[ $(grep -v '^no gpu' printed | cut -d: -f2 | uniq) == ' 1 8 9' ]]
  ./multiply_file "$source/examples/paths.mtx"
}

try_wheel() {
  python3 -m venv tools
  tools/bin/pip install --quiet --disable-pip-version-check build
  tools/bin/python -m build --outdir dist "$@" "$source"
  if python3 -m zipfile --list dist/*.whl | tail -n +2 |
    grep -Ev '^rowmill(/(compat/)?\w+\.(pyi?|typed|.*\.so)|-.*\.dist-info/\S+) '; then
    echo "The wheel holds those files besides the package." >&2
    exit 1
  fi
  python3 -m venv user
  user/bin/pip install --quiet --disable-pip-version-check dist/*.whl
  user/bin/python -I "$source/tests/package/multiply_anywhere.py"
}

try_dist() {
  local version
  (($#)) || set -- 3.10 3.11 3.12 '3.*'
  for version; do
    rm -rf user
    micromamba create --quiet --yes --prefix "$PWD/user" -c conda-forge "python=$version" pip
    user/bin/pip install --quiet --only-binary :all: numpy scipy scikit-learn
    user/bin/pip install --quiet --no-index --find-links "$source/dist" rowmill
    user/bin/pip install --quiet --only-binary :all: torch || echo "PyTorch has no wheel for Python $version."
    user/bin/python -I "$source/tests/package/beside_others.py"
  done
}

try_jar() {
  copy_last_commit checkout
  make -C checkout java "$@"
  mv checkout/build/*/java/target/rowmill-*.jar checkout/examples/java/Multiply.java .
  rm -rf checkout
  java -cp rowmill-*.jar Multiply.java
}

try_debian() {
  debootstrap --variant=minbase bookworm root
  copy_last_commit root/rowmill
  cp -r --parents /etc/hosts /usr/local/share/ca-certificates root # It reaches the network as this machine does.
  # The mounts end with their namespace, before the folder is removed.
  unshare --mount sh -ec 'mount --rbind /dev root/dev; mount --rbind /proc root/proc; exec "$@"' - \
    chroot root env -i HOME=/root PATH=/usr/sbin:/usr/bin PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
    sh -ec 'apt-get install -y -qq make; cd /rowmill; make run; make test'
}

case ${1:-} in
  fetch | wheel | dist | jar | debian) "try_$1" "${@:2}" ;;
  *)
    echo "usage: $0 fetch|wheel|dist|jar|debian [OPTION...]" >&2
    exit 2
    ;;
esac
echo "The install works: $1."
