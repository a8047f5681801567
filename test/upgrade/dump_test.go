package upgrade

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestEveryAnswerOfTheReleasedBuildStillHolds(t *testing.T) {
	t.Parallel()
	u := upgrade(t)
	apitest.Eventually(t, "the pending statement to be computed", func() bool {
		return u.clerk.Get(u.PendingStatement).Want(200).Str("state") == "done"
	})
	end := u.clerk.Get("/changes?after=now").Want(200).Str("next_cursor")
	if len(u.Exchanges) == 0 {
		t.Fatal(answersFile, "holds no exchanges")
	}
	for _, e := range u.Exchanges {
		t.Run(e.Request.Method+" "+e.Request.Path, func(t *testing.T) { u.wantAnswer(t, u.send(t, e.Request), e.Answer) })
	}
	// No replay was applied a second time.
	u.clerk.Get("/changes?after="+end).Want(200).Has("items", []any{})
}

func TestAnOldCursorGetsWhatItMissedAndThenTheUnseenChange(t *testing.T) {
	t.Parallel()
	u := upgrade(t)
	missed := u.Feed.Answer.Body["items"].([]any)
	page := u.send(t, u.Feed.Request).Want(200)
	items := apitest.At[[]any](page, "items")
	u.wantValue(t, "/items", items[:min(len(items), len(missed))], missed)

	drifted := u.clerk.Get(u.Drifted).Want(200)
	u.wantValue(t, "the later items", items[min(len(items), len(missed)):],
		[]any{M{"kind": "order", "id": float64(drifted.Int("id")), "etag": drifted.ETag(), "action": "updated"}})

	created := u.clerk.Post("/orders", apitest.Order(1)).Want(201)
	u.clerk.Get("/changes?after="+page.Str("next_cursor")).Want(200).Has("items.*.etag", []string{created.ETag()})
}

func TestTheMigrationRecordsAnUnseenChangeAsOneVersion(t *testing.T) {
	t.Parallel()
	u := upgrade(t)
	u.clerk.Get(u.Drifted).Want(200).Has("version", 3).Has("shipping", 499).Has("totals.total", 2999)
	u.clerk.Patch(u.Drifted, M{"note": "stale"}, apitest.IfMatch(u.Aggregates[u.Drifted])).
		Want(412, "version_conflict").Has("changes.*.path", []string{"/shipping"}).Has("mergeable", true)
}

func TestTheMigrationLogsItsProgress(t *testing.T) {
	t.Parallel()
	if log := upgrade(t).migrationLog; len(log.Find("migrating")) == 0 {
		t.Errorf("no line has the message \"migrating\":\n%s", log)
	}
}

func TestOldLeasesStillBindAndServeTheirHolders(t *testing.T) {
	t.Parallel()
	u := upgrade(t)
	conn := u.Conn()
	for _, l := range u.Leases {
		edit, tag, token := M{"metadata": M{"leased": "yes"}}, apitest.IfMatch(u.Aggregates[l.On]), apitest.LeaseToken(l.Token)
		u.As("outsider").Patch(l.On, edit, tag).Want(423, "locked")
		if _, err := conn.Exec(t.Context(), script(l.On)); postgres.SQLState(err) != postgres.LockNotAvailable {
			t.Errorf("a script that wrote the leased %s got %v, want 55P03", l.On, err)
		}
		u.holder(l).Post(l.Path+"/renew", nil, token).Want(200)
		if l.Mode != "shared" {
			u.holder(l).Patch(l.On, edit, tag, token).Want(200)
		}
	}
	u.releaseLeases()
	u.clerk.Get("/leases").Want(200).Has("items", []any{})
}

func TestEveryOldTagGivesAnExplained412AndMerges(t *testing.T) {
	t.Parallel()
	u := upgrade(t)
	u.releaseLeases()
	u.eachAggregate(t, func(t *testing.T, clerk *apitest.Client, aggregate string) {
		t.Helper()
		tags := apitest.At[[]string](clerk.Get(aggregate+"/revisions").Want(200), "items.*.etag")
		current := clerk.Get(aggregate).Want(200)
		current = clerk.Patch(aggregate, M{"metadata": M{"theirs": "1"}}, apitest.IfMatch(current.ETag())).Want(200)
		for i, tag := range tags {
			key := fmt.Sprint("yours-", i)
			patch := M{"metadata": M{key: "1"}}
			refusal := clerk.Patch(aggregate, patch, apitest.IfMatch(tag)).Want(412, "version_conflict").Has("mergeable", true)
			if !slices.Contains(apitest.At[[]string](refusal, "changes.*.path"), "/metadata/theirs") {
				t.Errorf("the changes since %s lack /metadata/theirs: %v", tag, refusal)
			}
			merged := clerk.Post(aggregate+"/merge", M{"base_etag": tag, "patch": patch}).Want(200).
				Has("version", current.Int("version")+1).Has("metadata."+key, "1")
			u.wantValue(t, "", merged.Object(), content(current))
			current = merged
		}
	})
}

func TestEveryOldAggregateTakesAWriteAndAScript(t *testing.T) {
	t.Parallel()
	u := upgrade(t)
	u.releaseLeases()
	const ownersColumns = `SELECT string_agg(concat_ws(' ', o.id, o.warehouse, l.id, l.bin, l.total), ',' ORDER BY o.id, l.id)
		FROM orders o LEFT JOIN order_lines l ON l.order_id = o.id`
	owners := apitest.Scalar[string](u.Env, ownersColumns)
	u.eachAggregate(t, func(t *testing.T, clerk *apitest.Client, aggregate string) {
		t.Helper()
		before := clerk.Get(aggregate).Want(200)
		tag := apitest.IfMatch(before.ETag())
		clerk.Put(aggregate, before.Body, tag).Want(200).Has("etag", before.ETag())
		clerk.Patch(aggregate, M{"metadata": M{"api": "1"}}, tag).Want(200).Has("version", before.Int("version")+1)
		u.Exec(script(aggregate))
		after := clerk.Get(aggregate).Want(200).
			Has("version", before.Int("version")+2).Has("metadata.api", "1").Has("metadata.script", "1")
		u.wantValue(t, "", after.Object(), content(before))
	})
	if after := apitest.Scalar[string](u.Env, ownersColumns); after != owners {
		t.Errorf("the owner's columns hold %s, and held %s", after, owners)
	}
}

func (u *upgraded) eachAggregate(t *testing.T, check func(t *testing.T, clerk *apitest.Client, aggregate string)) {
	t.Helper()
	for _, aggregate := range slices.Sorted(maps.Keys(u.Aggregates)) {
		t.Run(aggregate, func(t *testing.T) { check(t, u.clerk.For(t), aggregate) })
	}
}

// script returns SQL that adds the metadata key "script" to the aggregate at a path.
func script(aggregate string) string {
	table, id := path.Split(aggregate)
	return fmt.Sprintf(`UPDATE %s SET metadata = metadata || '{"script": "1"}' WHERE id = %s`, strings.Trim(table, "/"), id)
}

// content returns an aggregate without the members that every write changes.
func content(r *apitest.Response) M {
	object := r.Object()
	for _, name := range []string{"version", "etag", "modified_by", "modified_via", "modified_at"} {
		delete(object, name)
	}
	return object
}
