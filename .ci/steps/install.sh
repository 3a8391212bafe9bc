#!/usr/bin/env bash
# Installs the committed tree as a user would, from a git URL and from a module zip. Each time a new
# module outside the checkout uses the library and cmd/pgas to run the README's program.
set -euo pipefail
cd "$(dirname "$0")/../.."

module=github.com/go-pgas/pgas
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git show HEAD:README.md >"$work/README.md"
awk '/^```go$/ { inside = 1; next } inside && /^```$/ { exit } inside' "$work/README.md" >"$work/main.go"
want=$(sed -n 's/.*`pgas run -n 4 \.` prints `\([^`]*\)`.*/\1/p' "$work/README.md")

# The dependencies come from the real module cache, read as a proxy, so no host is asked about this
# module. Each way writes to a cache of its own; with -trimpath the two share compiled packages.
go mod download
dependencies=file://$(go env GOMODCACHE)/cache/download
export GOFLAGS="-modcacherw -trimpath" GOWORK=off GOSUMDB=off

# try makes a module in the folder $1 that uses version $2, and runs the program.
try() (
	export GOMODCACHE=$work/$1/cache GOBIN=$work/$1/bin
	mkdir -p "$work/$1/hello"
	cd "$work/$1/hello"
	cp "$work/main.go" .
	go mod init hello
	go get "$module@$2"
	go mod tidy
	go install "$module/cmd/pgas@$2"

	version=$(go list -m -f '{{.Version}}' "$module")
	"$GOBIN/pgas" version | grep -F "pgas $version "
	got=$("$GOBIN/pgas" run -n 4 .)
	if [[ -z $want || $got != "$want" ]]; then
		echo "from $1 the program printed '$got', but the README says '$want'" >&2
		exit 1
	fi
	echo "from $1: $got"
)

# A repository of one commit, since the checkout may be shallow or on no branch.
git archive --prefix=pgas/ HEAD | tar -x -C "$work"
cd "$work/pgas"
export GIT_CONFIG_GLOBAL=$work/gitconfig GIT_CONFIG_NOSYSTEM=1 GIT_ALLOW_PROTOCOL=file
git init -q -b main
git add --all --force
git -c user.name=CI -c user.email=ci@example.invalid commit -q -m "Copy the checkout"

git config --global "url.file://$work/pgas.insteadOf" "https://$module"
GOPRIVATE=$module GOPROXY=$dependencies try git main

# A module zip may not hold another module, such as the generator of the kernels.
versions=$work/proxy/$module/@v
mkdir -p "$versions"
git archive --prefix="$module@v0.0.0/" -o "$versions/v0.0.0.zip" HEAD ':!internal/kernel/gen'
cp go.mod "$versions/v0.0.0.mod"
echo '{"Version": "v0.0.0"}' >"$versions/v0.0.0.info"
echo v0.0.0 >"$versions/list"
GOVCS='*:off' GOPROXY=file://$work/proxy,$dependencies try zip v0.0.0
