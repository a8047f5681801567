// Command bench measures Orderlock beside other compare-and-swap stores. It
// starts every server itself, on loopback, and prints its results as Markdown.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"
)

var (
	program         = flag.String("orderlock", "../bin/orderlock", "the binary to measure")
	rounds          = flag.Int("rounds", 3, "how often each contender runs, in turn")
	duration        = flag.Duration("duration", 2*time.Second, "the length of one run")
	only            = flag.String("only", "", "a regular expression for the rows to run, as WORKLOAD/CONTENDER; their yardsticks run too")
	chart           = flag.String("chart", "", "where to draw the comparison, as SVG")
	large           = flag.Int("orders", 1_000_000, "the size of the large database, for the scale, baseline and search suites")
	keptDatabase    = flag.String("database", "", "the URL of a database that the search suite seeds once, and keeps")
	baselineProgram = flag.String("baseline", "", "another build of Orderlock, for the baseline suite")
)

var suites = map[string]func(*lab) error{"peers": peers, "routes": routes, "scale": scale, "overload": overload, "baseline": compareBuilds, "search": search, "integrations": integrations}

// The peers that are libraries run in child processes of this program.
var children = map[string]func(args []string) error{"serve-etcd": serveEtcd, "serve-plain": servePlain}

func main() {
	log.SetFlags(0)
	flag.Usage = func() {
		log.Print("usage: bench [flags] peers|routes|scale|overload|baseline|search|integrations")
		flag.PrintDefaults()
	}
	flag.Parse()
	var err error
	if child := children[flag.Arg(0)]; child != nil {
		err = child(flag.Args()[1:])
	} else if suite := suites[flag.Arg(0)]; suite != nil {
		err = run(suite)
	} else {
		flag.Usage()
		os.Exit(2)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(suite func(*lab) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	l, err := newLab(ctx, wanted)
	if err != nil {
		return err
	}
	defer l.close()
	return suite(l)
}
