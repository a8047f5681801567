//go:build chaos

package chaos_test

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

// fault breaks something, and returns once that is mended. Those that hit
// one server are told which, and those that last are told how long.
type fault struct {
	name   string
	inject func(s *site, server int, lasting time.Duration)
}

var (
	kill = fault{"server killed", func(s *site, i int, _ time.Duration) {
		s.servers[i].Swap(nil).Kill()
		s.start(i)
	}}

	cut = fault{"connections cut", func(s *site, i int, _ time.Duration) { s.relays[i].cut() }}

	// PostgreSQL commits, and the server never hears of it.
	loseReplies = fault{"replies lost", func(s *site, i int, lasting time.Duration) {
		r := s.relays[i]
		r.replies.Lock()
		defer r.replies.Unlock()
		time.Sleep(lasting / 4)
		r.cut()
	}}

	// PostgreSQL commits, and the server is told of an error.
	failCommits = fault{"FATAL after COMMIT", func(s *site, i int, lasting time.Duration) {
		s.relays[i].failCommits.Store(true)
		defer s.relays[i].failCommits.Store(false)
		time.Sleep(lasting)
	}}

	// The server's transactions keep their locks meanwhile, and then go on.
	stall = fault{"connections stalled", func(s *site, i int, lasting time.Duration) {
		s.relays[i].requests.Lock()
		defer s.relays[i].requests.Unlock()
		time.Sleep(lasting)
	}}

	// Clients give up and retry elsewhere, and then their first attempts arrive.
	longStall = fault{"connections stalled past the timeouts", func(s *site, i int, lasting time.Duration) {
		stall.inject(s, i, clientTimeout+lasting*8)
	}}

	crash = fault{"PostgreSQL crashed", func(s *site, _ int, _ time.Duration) {
		s.cluster.Primary().Crash()
		s.cluster.Primary().Start()
		// Recovery shows commits that the standby may lack, and a failover now would lose them.
		s.cluster.CatchUp()
	}}

	failOver = fault{"standby promoted", func(s *site, _ int, _ time.Duration) {
		s.cluster.Promote()
		s.followPrimary()
		s.cluster.AddStandby(pgcluster.Synchronous)
	}}
)

// schedule draws n faults. It begins with one of each kind and a second
// failover, and goes on with shuffled decks in which the slow kinds are rare.
func schedule(r *rand.Rand, n int) []fault {
	var faults []fault
	deck := []fault{kill, cut, loseReplies, failCommits, stall, longStall, crash, failOver, failOver}
	for len(faults) < n {
		r.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		faults = append(faults, deck...)
		deck = append(slices.Repeat([]fault{kill, cut, loseReplies, failCommits, stall}, 5), longStall, crash, crash, failOver)
	}
	return faults[:n]
}
