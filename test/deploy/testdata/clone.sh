# As BASH_ENV, this makes a page's commands run in $CLONE, with the program built there.
cd "$CLONE" || exit
