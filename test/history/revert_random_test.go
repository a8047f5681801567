package history_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// editor makes random edits to one order. Each keeps every rule.
type editor struct {
	record
	s *apitest.Server
	r *rand.Rand
	// edits counts them, which gives each a value of its own.
	edits int
}

func newEditor(s *apitest.Server, r *rand.Rand) *editor {
	return &editor{record: newOrder(s.As("clerk-a"), M{"status": "confirmed"}), s: s, r: r}
}

// edit returns the order as it then is.
func (e *editor) edit() *response {
	e.edits++
	now := e.get()
	lines, shipments := apitest.At[[]M](now, "lines"), apitest.At[[]M](now, "shipments")
	someLine := lines[e.r.IntN(len(lines))]
	switch choice := e.r.IntN(10); {
	case choice == 0:
		return e.write("POST", "/shipments", M{"tracking": fmt.Sprint(e.edits), "items": []M{{"line_id": someLine["id"], "quantity": 0.01}}}).Want(200)
	case choice == 1 && len(shipments) > 0:
		return e.write("DELETE", fmt.Sprint("/shipments/", shipments[e.r.IntN(len(shipments))]["id"]), nil).Want(200)
	case choice == 2:
		e.s.Exec("UPDATE order_lines SET unit_price = $3 WHERE order_id = $1 AND id = $2", now.Int("id"), someLine["id"], 1000+e.edits)
		return e.get()
	case choice < 7:
		return e.patch(M{"lines": e.editLines(e.editLines(lines, e.r.IntN(8)), e.r.IntN(4))})
	default:
		return e.patch(e.rootPatch())
	}
}

func (e *editor) editLines(lines []M, choice int) []M {
	i := e.r.IntN(len(lines))
	switch {
	case choice == 0 && len(lines) > 1 && lines[i]["shipped_quantity"] == 0.0:
		return slices.Delete(lines, i, i+1)
	case choice == 1:
		added := line(fmt.Sprintf("00000000-0000-4000-8000-%09d%03d", len(lines), 100+e.edits))
		added["shipped_quantity"] = 0.0
		return slices.Insert(lines, e.r.IntN(len(lines)+1), added)
	case choice == 2:
		e.r.Shuffle(len(lines), func(a, b int) { lines[a], lines[b] = lines[b], lines[a] })
	case choice == 3:
		lines[i]["quantity"] = 2.5 + float64(e.edits)
	case choice == 4:
		lines[i]["metadata"] = M{fmt.Sprint(e.r.IntN(2)): fmt.Sprint(e.edits)}
	}
	return lines
}

func (e *editor) rootPatch() M {
	text := fmt.Sprint("text ", e.edits)
	return []M{
		{"note": text}, {"shipping": e.edits}, {"note": text, "discount": e.edits}, {"billing_address": M{"city": text}},
		{"metadata": M{"a": text}}, {"metadata": M{"a": nil, "b": text}}, {"billing_address": nil, "shipping": e.edits},
		{"placed_at": fmt.Sprint(2000+e.edits, "-01-01T00:00:00Z")},
	}[e.r.IntN(8)]
}

// change edits until there is a new version, and returns that.
func (e *editor) change(from *response) *response {
	for {
		if next := e.edit(); next.ETag() != from.ETag() {
			return next
		}
	}
}

func TestRevertingTheLatestRevisionRestoresTheVersionBeforeIt(t *testing.T) {
	s, r := start(t), rand.New(rand.NewPCG(3, 4))
	for range 2 {
		e := newEditor(s, r)
		before := e.get()
		for range 20 {
			after := e.change(before)
			undone := e.revert(int(after.Int("version")), nil).Want(200).Has("version", after.Int("version")+1)
			wantContent(undone, before)
			// Undoing that in turn lets the order grow.
			before = e.revert(int(undone.Int("version")), nil).Want(200)
			wantContent(before, after)
			if t.Failed() {
				t.Fatal(e.revisions("include=changes&sort=desc&limit=3"))
			}
		}
	}
}

func TestRevertingAnOlderRevisionKeepsEveryLaterEditOrConflicts(t *testing.T) {
	s, r := start(t), rand.New(rand.NewPCG(5, 6))
	outcomes := map[string]int{}
	for range 10 {
		e := newEditor(s, r)
		versions := []*response{e.get()}
		for i := range 8 {
			versions = append(versions, e.change(versions[i]))
		}
		current := versions[len(versions)-1]
		for _, i := range r.Perm(len(versions) - 2) {
			result := e.revert(i+2, nil)
			outcomes[result.Code()]++
			if result.Status == 200 {
				checkRevert(t, versions[i], versions[i+1], current, result)
				current = result
				continue
			}
			// A rule refuses to remove a line that has since shipped.
			if result.Want(409).Code() == "merge_conflict" && !editedSince(versions[i+1], current, apitest.At[[]string](result, "conflicts.*.path")) {
				t.Errorf("nothing has changed where this conflicts: %v", result)
			}
			e.get().Has("etag", current.ETag())
		}
	}
	if outcomes[""] < 25 || outcomes["merge_conflict"] < 5 || outcomes["rule_violation"] > 10 {
		t.Errorf("the outcomes are %v, which shows too little", outcomes)
	}
}

// leaves returns each stored value of an order by its path, with rows under their ids.
func leaves(order *response) M {
	found := M{}
	var walk func(path string, object M)
	walk = func(path string, object M) {
		for name, value := range object {
			switch name {
			case "totals", "total", "payment_status", "shipment_status", "shipped_quantity":
			case "metadata":
				walk(path+"/metadata", value.(M))
			case "lines", "shipments":
				for _, row := range value.([]any) {
					walk(fmt.Sprint("/", name, "/", row.(M)["id"]), row.(M))
				}
			default:
				found[path+"/"+name] = value
			}
		}
	}
	walk("", content(order))
	return found
}

// checkRevert fails unless the result is current, but with what changed from before to after put back.
func checkRevert(t *testing.T, before, after, current, result *response) {
	t.Helper()
	was, became, is, got := leaves(before), leaves(after), leaves(current), leaves(result)
	for _, version := range []M{was, became, is, got} {
		for path := range version {
			want := is[path]
			if reflect.DeepEqual(is[path], became[path]) {
				want = was[path]
			}
			if !reflect.DeepEqual(got[path], want) {
				t.Fatalf("%s went from %v to %v, and later to %v; the revert made it %v: %v", path, was[path], became[path], is[path], got[path], result)
			}
		}
	}
	if resequenced(after, current) && !resequenced(before, after) && resequenced(current, result) {
		t.Fatalf("the lines were put in the sequence %v, which the revert lost: %v", current.Get("lines.*.id"), result)
	}
}

// resequenced reports whether the lines that two versions share are in another sequence.
func resequenced(a, b *response) bool {
	shared := func(of, with *response) []string {
		others := apitest.At[[]string](with, "lines.*.id")
		return slices.DeleteFunc(apitest.At[[]string](of, "lines.*.id"), func(id string) bool { return !slices.Contains(others, id) })
	}
	return !slices.Equal(shared(a, b), shared(b, a))
}

// editedSince reports whether two versions differ at or under each of the paths.
func editedSince(a, b *response, paths []string) bool {
	under := func(order *response, path string) M {
		values := leaves(order)
		maps.DeleteFunc(values, func(each string, _ any) bool { return !strings.HasPrefix(each, path) })
		return values
	}
	return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool {
		if path == "/lines/order" {
			return reflect.DeepEqual(a.Get("lines.*.id"), b.Get("lines.*.id"))
		}
		if strings.HasPrefix(path, "/lines/") {
			path = path[:len("/lines/"+lineA)]
		}
		return reflect.DeepEqual(under(a, path), under(b, path))
	})
}
