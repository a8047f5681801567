# As BASH_ENV, this takes over the shell that was to run a page's commands. It
# runs them in $HOME under $ISOLATE, beside a server from $HOME/bin.
unset BASH_ENV
cd "$HOME" || exit
exec $ISOLATE bash -c '
  [ -z "$ISOLATE" ] || ip link set lo up || exit
  bin/orderlock serve &
  trap "kill $!; wait" EXIT
  until curl -fs "http://$ORDERLOCK_ADDR/readyz"; do
    kill -0 $! || exit
    sleep 0.1
  done
  bash -c "$1"
' offline "$BASH_EXECUTION_STRING"
