#!/usr/bin/env bash
# usage: unpack_debian_packages.sh DIRECTORY SUITE PACKAGE...
# Unpacks packages of a Debian suite, and all that they depend on, into DIRECTORY/root. Nothing is
# installed, so no OpenCL driver becomes visible to other programs.
set -euo pipefail
directory=$(realpath --canonicalize-missing "$1")
[[ ! -e $directory/ready ]] || exit 0
mkdir -p "$directory"/{lists,cache/archives}/partial
touch "$directory/status"
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | sed -n 1p)
[[ $mirror ]] || { echo "apt knows no Debian mirror; on Debian, run apt-get update" >&2; exit 1; }
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >"$directory/sources.list"
options=(-qq -o Dir::Etc::SourceList="$directory/sources.list" -o Dir::Etc::SourceParts=/dev/null
  -o Dir::State::Lists="$directory/lists" -o Dir::State::status="$directory/status"
  -o Dir::Cache="$directory/cache" -o Debug::NoLocking=true)
apt-get "${options[@]}" update
apt-get "${options[@]}" install --download-only --no-install-recommends "${@:3}"
# ndgpu needs the C++ runtime of its own compiler, which is newer.
rm -f "$directory"/cache/archives/{libstdc++6,libgcc-s1}_*
for package in "$directory"/cache/archives/*.deb; do dpkg-deb --extract "$package" "$directory/root"; done
touch "$directory/ready"
