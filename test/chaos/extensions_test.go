//go:build chaos

package chaos_test

import (
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
)

// ownersExtensions is what the database's owner adds. Each order and line draws a
// shelf number once, so a row that is written anew, or reset, has another than was noted.
const ownersExtensions = `
CREATE SEQUENCE shelves;
ALTER TABLE orders ADD shelf bigint DEFAULT nextval('shelves');
ALTER TABLE order_lines ADD shelf bigint DEFAULT nextval('shelves');
CREATE TABLE shelved (shelf bigint, order_id bigint);
CREATE TABLE note_log (order_id bigint, note text);

CREATE FUNCTION note_shelf() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO shelved VALUES (NEW.shelf, (to_jsonb(NEW) ->> TG_ARGV[0])::bigint); RETURN NULL; END $$;
CREATE TRIGGER note_shelf AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION note_shelf('id');
CREATE TRIGGER note_shelf AFTER INSERT ON order_lines FOR EACH ROW EXECUTE FUNCTION note_shelf('order_id');

CREATE FUNCTION log_note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO note_log VALUES (NEW.id, NEW.note); RETURN NULL; END $$;
CREATE TRIGGER log_note AFTER UPDATE ON orders FOR EACH ROW WHEN (NEW.note <> OLD.note) EXECUTE FUNCTION log_note();

CREATE FUNCTION echo_note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE orders SET metadata = metadata || jsonb_build_object('echo', 'note: ' || note) WHERE id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER echo_note AFTER INSERT OR UPDATE ON orders FOR EACH ROW
WHEN (NEW.metadata ->> 'echo' IS DISTINCT FROM 'note: ' || NEW.note) EXECUTE FUNCTION echo_note();`

func echoOf(note string) string { return "note: " + note }

// checkExtensions holds the owner's columns and tables to the history. The other checks
// hold the answers to that, and orderlock_drift holds the versioned tables to it.
func (e *evidence) checkExtensions(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	var moved int
	must(t, conn.QueryRow(t.Context(), `SELECT count(*) FROM (SELECT shelf FROM orders UNION ALL SELECT shelf FROM order_lines) AS now
		FULL JOIN (SELECT shelf FROM shelved WHERE order_id IN (SELECT id FROM orders)) AS shelved ON now.shelf = shelved.shelf
		WHERE now.shelf IS NULL OR shelved.shelf IS NULL`).Scan(&moved))
	if moved > 0 {
		e.found("extensions", "%d shelves are not those that their rows began with", moved)
	}

	logged := map[int64][]string{}
	var id int64
	var notes []string
	rows, _ := conn.Query(t.Context(), "SELECT order_id, array_agg(note) FROM note_log GROUP BY order_id")
	_, err := pgx.ForEachRow(rows, []any{&id, &notes}, func() error {
		logged[id] = slices.Sorted(slices.Values(notes))
		return nil
	})
	must(t, err)
	for id, revisions := range e.revisions {
		var written []string
		for i, r := range revisions {
			if r.echo != echoOf(r.note) {
				e.found("extensions", "version %d of order %d has the note %q and the echo %q", r.version, id, r.note, r.echo)
			}
			if i > 0 && r.note != revisions[i-1].note {
				written = append(written, r.note)
			}
		}
		if slices.Sort(written); !slices.Equal(written, logged[id]) {
			e.found("extensions", "order %d had the notes %q, and the owner's table has %q", id, written, logged[id])
		}
	}
}
