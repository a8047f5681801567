package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/postgres"
)

// The formats of a revision's body. A format never changes its meaning, so that
// old revisions stay as they are. Walk reads them all.
const (
	// formatWhole is the aggregate as a JSON object, or nothing for a deletion. Members
	// that were declared later are missing, and have their defaults. Others are ignored.
	formatWhole = 1
	// formatChanges is what differs from the revision before, as a changesBody.
	formatChanges = 2
)

type changesBody struct {
	// Set holds the root's members that changed.
	Set jsontext.Value `json:"set"`
	// Rows holds, for each list that changed, the rows that were edited or appended, and those that were removed.
	Rows map[string]struct {
		Put    jsontext.Value `json:"put"`
		Remove []uuid.UUID    `json:"remove"`
	} `json:"rows"`
}

// encodeBody stores only what changed, but for a whole copy now and then, which bounds
// the work of reading a version. delta is nil if there is no revision before this one.
func encodeBody(a aggregate.Aggregate, delta *aggregate.Delta) (format int16, body []byte) {
	const maxChangesBytes = 4 << 10
	interval := int64(16)
	if aggregate.RowCount(a) > 64 {
		interval = 256
	}
	reordered := func(list aggregate.ListDelta) bool { return list.Sequence != nil }
	if delta != nil && aggregate.MetaOf(a).Tag.Version%interval != 0 && !slices.ContainsFunc(delta.Lists, reordered) {
		if body := encodeChanges(delta); len(body) <= maxChangesBytes {
			return formatChanges, body
		}
	}
	return formatWhole, aggregate.StoredJSON(a)
}

func encodeChanges(delta *aggregate.Delta) []byte {
	var lists aggregate.Members
	for _, list := range delta.Lists {
		put := aggregate.AppendArray(nil, slices.Concat(list.Edited, list.Added), func(buf []byte, row aggregate.RowDelta) []byte {
			return aggregate.AppendObject(buf, aggregate.IDMember(row.ID), row.All)
		})
		removed := aggregate.AppendArray(nil, list.Removed, aggregate.AppendID)
		lists = lists.With(list.Name, aggregate.AppendObject(nil, aggregate.Members{}.With("put", put).With("remove", removed)))
	}
	body := aggregate.AppendObject(append(make([]byte, 0, 32+len(delta.Root)+len(lists)), `{"set":`...), delta.Root)
	return append(aggregate.AppendObject(append(body, `,"rows":`...), lists), '}')
}

// ErrUnreadable marks a revision whose body is damaged.
var ErrUnreadable = errors.New("the revision cannot be read")

// Walk visits an aggregate's versions from first to last, as far as the history holds
// them. The value is nil for a deletion.
func Walk(ctx context.Context, conn postgres.Conn, key aggregate.Key, first, last int64, visit func(etag.Tag, aggregate.Aggregate)) error {
	rows, err := conn.ListRevisionBodies(ctx, dbsqlc.ListRevisionBodiesParams{Kind: key.Kind.Name, ID: key.ID, First: first, Last: last})
	if err != nil {
		return err
	}
	return replay(key, rows, first, func(row *dbsqlc.ListRevisionBodiesRow, value aggregate.Aggregate) {
		visit(etag.Tag{Version: row.Version, Nonce: row.Tag}, value)
	})
}

// replay applies the bodies in turn, and visits the versions from first on.
func replay(key aggregate.Key, rows []dbsqlc.ListRevisionBodiesRow, first int64, visit func(*dbsqlc.ListRevisionBodiesRow, aggregate.Aggregate)) (err error) {
	var value aggregate.Aggregate
	for i := range rows {
		row := &rows[i]
		tag := etag.Tag{Version: row.Version, Nonce: row.Tag}
		if value, err = applyBody(key.Kind, value, row.Format, []byte(row.Body)); err != nil {
			return fmt.Errorf("%w: %s at %s: %w", ErrUnreadable, key, tag, err)
		}
		if tag.Version < first {
			continue
		}
		if value != nil {
			m := aggregate.MetaOf(value)
			m.ID, m.Tag, m.Erased = key.ID, tag, row.Erased
			m.ModifiedBy, m.ModifiedVia, m.ModifiedAt = row.ModifiedBy, row.ModifiedVia, row.ModifiedAt.UTC()
			value.Derive()
		}
		visit(row, value)
	}
	return nil
}

// applyBody returns the version that a revision makes of the one before it.
func applyBody(kind *aggregate.Kind, before aggregate.Aggregate, format int16, body []byte) (aggregate.Aggregate, error) {
	switch {
	case format == formatWhole && len(body) == 0:
		return nil, nil //nolint:nilnil // A deletion has no value.
	case format == formatWhole:
		value := kind.New()
		return value, aggregate.SetStored(value, body)
	case format != formatChanges || before == nil:
		return nil, fmt.Errorf("the format %d is unknown, or follows no version", format)
	}
	var changes changesBody
	if err := json.Unmarshal(body, &changes); err != nil {
		return nil, err
	}
	value := aggregate.Clone(before)
	err := aggregate.SetStored(value, changes.Set)
	for name, rows := range changes.Rows {
		err = errors.Join(err, aggregate.PutStored(value, name, rows.Put, rows.Remove))
	}
	return value, err
}

// Read returns one version, or nil if the history does not hold it.
func Read(ctx context.Context, conn postgres.Conn, key aggregate.Key, version int64) (found *aggregate.Snapshot, err error) {
	err = Walk(ctx, conn, key, version, version, func(tag etag.Tag, value aggregate.Aggregate) {
		if value == nil {
			found = aggregate.TagOnly(key, tag, true)
		} else {
			found = aggregate.NewSnapshot(value)
		}
	})
	return found, err
}
