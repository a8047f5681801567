package privatedb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// logTailSize is how much of the log an error quotes.
const logTailSize = 32 << 10

// runner runs the programs of one installation for one directory.
type runner struct {
	dir     directory
	install installation
	account *syscall.Credential // nil unless we are root
	release func() error        // lets go of a downloaded installation
}

// begin starts one of the programs, with its output going to the log.
func (r *runner) begin(stop syscall.Signal, input, program string, args ...string) (*process, error) {
	log, err := os.OpenFile(r.dir.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	// Variables such as PGOPTIONS are meant for the user's other databases.
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "PG") })
	env = append(env, "LC_ALL=C") // On macOS the server does not start without a valid locale.
	return spawn(func(lifetime context.Context) *exec.Cmd {
		cmd := exec.CommandContext(lifetime, r.install.program(program), args...)
		cmd.Dir, cmd.Env = r.dir.work(), env
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), log, log
		return cmd
	}, r.account, stop)
}

// run waits for a program that works on the draft cluster. It is stopped by
// SIGKILL, since an initdb that tidied up could remove the next owner's draft.
func (r *runner) run(ctx context.Context, input, program string, args ...string) error {
	p, err := r.begin(syscall.SIGKILL, input, program, args...)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.interrupt)()
	if <-p.done; p.err != nil {
		return fmt.Errorf("%s: %w", program, cmp.Or(ctx.Err(), p.err))
	}
	return nil
}

// withLog adds the end of the log to err, less the password.
func (d directory) withLog(err error, a access) error {
	log, openErr := os.Open(d.logFile())
	if openErr != nil {
		return err
	}
	defer log.Close()
	_, _ = log.Seek(-logTailSize, io.SeekEnd) // It fails on a shorter log, which is then read whole.
	tail, _ := io.ReadAll(log)
	return errors.Join(err, errors.New(strings.ReplaceAll(strings.TrimSpace(string(tail)), a.Password, "[password]")))
}
