//go:build deploy

package pgcluster_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/internal/testing/pgcluster"
)

func TestCommitsOutliveCrashesAndSynchronousFailovers(t *testing.T) {
	c := pgcluster.New(t)
	url := c.URL()
	run := func(sql string) int64 {
		conn, err := pgx.Connect(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		result, err := conn.Exec(t.Context(), sql)
		if err != nil {
			t.Fatal(err)
		}
		return result.RowsAffected()
	}
	failOver := func() { c.Promote(); c.AddStandby(pgcluster.Synchronous) }

	run("CREATE TABLE commits ()")
	c.AddStandby(pgcluster.Synchronous)
	for i, fault := range []func(){
		func() { c.Primary().Crash(); c.Primary().Start() },
		func() { c.Primary().Kill(); c.Primary().Start() },
		failOver,
		failOver,
	} {
		run("INSERT INTO commits DEFAULT VALUES")
		fault()
		if rows := run("SELECT FROM commits"); rows != int64(i+1) {
			t.Fatalf("%d of %d commits are left", rows, i+1)
		}
	}
}
