# As BASH_ENV, this makes a page's commands run in $CLONE, with the programs built there.
cd "$CLONE" || exit
