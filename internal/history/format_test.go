package history_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/contact"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var sampleTime = time.Date(2020, 1, 2, 3, 4, 5, 6000, time.UTC)

func randomText(r *rand.Rand) string {
	return []string{"", "a", "b", `"quoted" \ é 😀`, "two\nlines", "null"}[r.IntN(6)]
}

func randomID(r *rand.Rand) uuid.UUID { return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, r.Uint64())) }

func randomLine(r *rand.Rand) orders.Line {
	return orders.Line{Row: aggregate.Row{ID: randomID(r)}, SKU: "A", Name: randomText(r), Quantity: orders.Quantity{Whole: 1 + r.Int64N(9)}, PricePer: 1, UnitPrice: r.Int64N(999)}
}

// editAtRandom makes one change. It is rarely one that forces a whole copy.
func editAtRandom(r *rand.Rand, o *orders.Order) error {
	o.Lines = slices.Clone(o.Lines)
	switch draw, i := r.IntN(100), r.IntN(max(len(o.Lines), 1)); {
	case draw < 1:
		r.Shuffle(len(o.Lines), func(i, j int) { o.Lines[i], o.Lines[j] = o.Lines[j], o.Lines[i] })
	case draw < 2:
		o.Note = strings.Repeat("long", 1100)
	case draw < 3:
		o.Lines = slices.Insert(o.Lines, i, randomLine(r))
	case draw < 15:
		o.Note = randomText(r)
	case draw < 25:
		o.CustomerID, o.ShippingAddress = aggregate.Some(1+r.Int64N(3)), aggregate.Some(contact.Address{City: randomText(r), Name: randomText(r)})
	case draw < 32:
		o.CustomerID, o.ShippingAddress = aggregate.Optional[int64]{}, aggregate.Optional[contact.Address]{}
	case draw < 45:
		body := fmt.Sprintf(`{"metadata":{"key%d":%s}}`, r.IntN(3), []string{"null", `"a"`, `"b"`}[r.IntN(3)])
		return aggregate.Patch([]byte(body))(o, aggregate.Origin{Old: aggregate.Clone(o)})
	case draw < 50:
		payment := orders.Payment{Row: aggregate.Row{ID: randomID(r)}, Kind: orders.Charge, Amount: 1, PaidAt: sampleTime, CreatedAt: sampleTime}
		o.Payments = append(slices.Clip(o.Payments), payment)
	case draw < 65 || len(o.Lines) == 0:
		o.Lines = append(o.Lines, randomLine(r))
	case draw < 80:
		o.Lines = slices.Delete(o.Lines, i, i+1)
	default:
		o.Lines[i].Name, o.Lines[i].Quantity = randomText(r), orders.Quantity{Whole: 1 + r.Int64N(9)}
	}
	return nil
}

// nextVersion returns the version after old, which is nil at first, and its revision.
func nextVersion(t *testing.T, r *rand.Rand, old *orders.Order, id int64, lines int) (*orders.Order, history.Record) {
	t.Helper()
	o := orders.Kind.New().(*orders.Order)
	if old == nil {
		o.ID, o.Currency, o.CreatedBy, o.CreatedAt, o.ModifiedAt = id, "USD", "clerk-a", sampleTime, sampleTime
		o.PlacedAt = sampleTime
		for range lines {
			o.Lines = append(o.Lines, randomLine(r))
		}
	} else {
		*o = *old
		for range 1 + r.IntN(3) {
			must(t, editAtRandom(r, o))
		}
	}
	for i := range o.Lines {
		o.Lines[i].Derive()
	}
	o.Derive()
	o.Tag, o.ModifiedBy = o.Tag.Next(), randomText(r)
	if old == nil {
		return o, history.RecordCreation(o)
	}
	return o, history.RecordUpdate(old, o, aggregate.Diff(old, o), new(aggregate.DeltaOf(old, o)))
}

func jsonOf(a aggregate.Aggregate) string { return string(aggregate.NewSnapshot(a).JSON()) }

// Go and SQL each apply the formats, and both must arrive at what was stored.
func TestAnySequenceOfEditsReadsBack(t *testing.T) {
	db, err := postgres.Open(testdb.Migrated(t))
	must(t, err)
	t.Cleanup(db.Close)
	for seed, c := range []struct{ lines, versions, interval int }{{0, 50, 16}, {3, 50, 16}, {20, 50, 16}, {90, 270, 256}} {
		t.Run(fmt.Sprint(c.lines, " lines"), func(t *testing.T) {
			t.Parallel()
			ctx, r, key := t.Context(), rand.New(rand.NewPCG(1, uint64(seed))), aggregate.Key{Kind: orders.Kind, ID: int64(seed + 1)}
			var o *orders.Order
			var want []string
			formats := map[int16]int{}
			for version := 1; version <= c.versions; version++ {
				var record history.Record
				o, record = nextVersion(t, r, o, key.ID, c.lines)
				want = append(want, jsonOf(o))
				if formats[record.Format()]++; version%c.interval == 0 && record.Format() != history.FormatWhole {
					t.Errorf("version %d is no whole copy", version)
				}
				storeAndCompareInSQL(t, db, o, record)
				read, err := history.Read(ctx, db.Lookups, key, int64(version))
				must(t, err)
				if got := string(read.JSON()); got != want[version-1] {
					t.Fatalf("version %d reads as\n%s\nwant\n%s", version, got, want[version-1])
				}
			}
			if formats[history.FormatChanges] < c.versions/2 {
				t.Errorf("too few revisions hold only changes: %v", formats)
			}
			var walked []string
			must(t, history.Walk(ctx, db.Lookups, key, 7, int64(c.versions), func(_ etag.Tag, a aggregate.Aggregate) { walked = append(walked, jsonOf(a)) }))
			if !slices.Equal(walked, want[6:]) {
				t.Error("a walk from version 7 differs from the versions that were stored")
			}
		})
	}
}

func storeAndCompareInSQL(t *testing.T, db *postgres.DB, o *orders.Order, record history.Record) {
	t.Helper()
	ctx := t.Context()
	must(t, db.InTx(ctx, postgres.TxOptions{LockTimeout: time.Minute}, func(tx *postgres.Tx) error {
		var b history.Batch
		must(t, b.Add(ctx, tx, orders.Kind, &o.Meta, record))
		return b.Insert(ctx, tx)
	}))
	var got, want string
	must(t, db.Lookups.QueryRow(ctx, `SELECT recorded_document('order', $1)::text,
		($2::text::jsonb || jsonb_build_object('version', $3::bigint, 'tag', $4::text))::text`,
		o.ID, string(aggregate.StoredJSON(o)), o.Tag.Version, o.Tag.Nonce).Scan(&got, &want))
	if got != want {
		t.Fatalf("at version %d recorded_document gives\n%s\nwant\n%s", o.Tag.Version, got, want)
	}
}

func TestDamagedBodiesAreRefused(t *testing.T) {
	some := orders.Kind.New()
	for _, c := range []struct {
		name   string
		before aggregate.Aggregate
		format int16
		body   string
	}{
		{"an unknown format", some, 3, `{"set":{},"rows":{}}`},
		{"changes to nothing", nil, history.FormatChanges, `{"set":{},"rows":{}}`},
		{"changes to an unknown list", some, history.FormatChanges, `{"set":{},"rows":{"note":{"put":[],"remove":[]}}}`},
		{"a copy that is cut short", nil, history.FormatWhole, `{"note":"a"`},
		{"a member of another type", nil, history.FormatWhole, `{"note":1}`},
	} {
		if _, err := history.ApplyBody(orders.Kind, c.before, c.format, []byte(c.body)); err == nil {
			t.Errorf("%s was read", c.name)
		}
	}
}
