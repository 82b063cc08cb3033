# Commits an applied proposal, and nothing else. approve writes this file, and git
# runs it for the line that approve prints. It changes no file of the project.
#
# usage: sh commit.sh APPROVE WORKSPACE STATE ID [OPTIONS OF GIT COMMIT]
# shellcheck shell=sh
set -eu

if [ $# -lt 4 ]; then
	echo "approve: error: the line must end with the ID of a proposal" >&2
	exit 2
fi
program=$1 workspace=$2 state=$3 id=$4
shift 4

# Git sets these for the folder in which the line was typed.
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX

work=$(mktemp -d)
outcome="nothing was committed"
trap 'rm -rf "$work"; [ -z "$outcome" ] || echo "approve: $outcome" >&2' EXIT
trap 'exit 130' HUP INT TERM

approve() { "$program" -C "$workspace" --state-dir "$state" "$@"; }

# A second index holds the commit, so that what is staged stays out of it.
git_apart() { GIT_INDEX_FILE=$work/index git "$@"; }

# read_path FILE sets $path. A slash ends the file, or the shell would cut off a
# newline at the end of a name.
read_path() {
	path=$(cat "$1")
	path=${path%/}
}

# extract TREE NAME copies the tree's version of $path to $file/NAME, with its mode.
extract() {
	entry=$(git --literal-pathspecs ls-tree "$1" -- "$path")
	if [ -n "$entry" ]; then
		echo "${entry%% *}" >"$file/$2.mode"
		git cat-file blob "$1:$path" >"$file/$2"
	fi
}

# convert NAME turns $file/NAME into what git would store, as under core.autocrlf.
# Like git, it leaves the line ends of a file that is committed with CRLF.
convert() {
	[ -f "$file/$1" ] || return 0
	case $(git_apart --literal-pathspecs ls-files --eol -- "$path") in
	i/crlf* | i/mixed*) return 0 ;;
	esac
	blob=$(git -c core.safecrlf=false hash-object -w --path="$path" --stdin <"$file/$1")
	git cat-file blob "$blob" >"$file/$1"
}

# store GIT NAME makes $file/NAME the version of $path in that git's index.
store() {
	if [ ! -f "$file/$2" ]; then
		"$1" update-index --force-remove -- "$path"
		return
	fi
	mode=100644
	[ ! -f "$file/$2.mode" ] || mode=$(cat "$file/$2.mode")
	blob=$(git hash-object -w --no-filters --stdin <"$file/$2")
	marks=$("$1" --literal-pathspecs ls-files -v -- "$path")
	"$1" update-index --add --cacheinfo "$mode" "$blob" "$path"
	# A new entry has lost the marks with which a person keeps local edits out of git.
	case $marks in [Ss]*) "$1" update-index --skip-worktree -- "$path" ;; esac
	case $marks in [hs]*) "$1" update-index --assume-unchanged -- "$path" ;; esac
}

approve commit-unpack "$id" "$work"
read_path "$work/repository"
cd "$path/"

# git commit would record the proposal as the whole result of any of these.
for unfinished in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD; do
	if [ -f "$(git rev-parse --git-path $unfinished)" ]; then
		echo "approve: error: a merge, cherry-pick or revert is under way" >&2
		echo "approve: hint: finish or abort it first" >&2
		exit 3
	fi
done

# This fails if the index has a conflict or is locked.
staged=$(git write-tree)
committed=$(git rev-parse --quiet --verify 'HEAD^{tree}' || git mktree </dev/null)

# Starting from a copy keeps git's notes on the files, which spare it reading them.
cp -p "$(git rev-parse --git-path index)" "$work/index"
git_apart read-tree --reset "$committed"

for file in "$work"/files/*; do
	read_path "$file/path"
	extract "$committed" committed
	extract "$staged" staged
	convert before
	convert after
done

approve commit-merge "$work"

for file in "$work"/files/*; do
	read_path "$file/path"
	store git_apart committed
done
tree=$(git_apart write-tree)
status=0
if [ "$tree" = "$committed" ]; then
	echo "approve: there is nothing to commit: the proposal is committed already, or removes only what never was" >&2
	status=1
else
	git_apart commit --file "$work/message" "$@"
fi

outcome="the proposal is committed, but the index is behind it; see git status"
now_committed=$(git rev-parse --quiet --verify 'HEAD^{tree}' || git mktree </dev/null)
for file in "$work"/files/*; do
	read_path "$file/path"
	if git --literal-pathspecs diff-tree --quiet -r "$committed" "$staged" -- "$path"; then
		# Nothing was staged here. The commit's version may have been changed by a hook.
		rm -f "$file/staged"
		extract "$now_committed" staged
	fi
	store git staged
done
outcome=
exit $status
