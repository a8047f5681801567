package http

import (
	"cmp"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/merge"
	"github.com/orderlock/orderlock/internal/problem"
)

// mergeWrite reads the body of a merge.
func mergeWrite(key aggregate.Key, _ func(string) string, body jsonbody.Body) (commit.Write, error) {
	m := &commit.Merge{Resolutions: map[string]merge.Side{}}
	var patch, edited jsonbody.Body
	if err := readEnvelope(body, func(r *jsonbody.Reader, name string) {
		switch name {
		case "base_etag":
			r.Tag(&m.Base)
		case "patch":
			patch = r.Raw()
		case "edited":
			edited = r.Raw()
		case "resolutions":
			readResolutions(r, m.Resolutions)
		case "dry_run":
			r.Bool(&m.DryRun)
		default:
			r.Unknown()
		}
	}, "base_etag"); err != nil {
		return commit.Write{}, err
	}

	w := commit.Write{Key: key, Merge: m}
	switch {
	case (patch == nil) == (edited == nil):
		return w, problem.At("", "must have either patch or edited, and not both")
	case patch != nil:
		w.Edit, w.Stated = within("/patch", aggregate.Patch(patch)), statedVersions(patch)
	default:
		w.Edit, w.Stated = within("/edited", aggregate.Replace(edited)), statedVersions(edited)
	}
	return w, nil
}

// revertWrite reads the path and body of a revert.
func revertWrite(key aggregate.Key, param func(string) string, body jsonbody.Body) (commit.Write, error) {
	resolutions, dryRun := map[string]merge.Side{}, false
	version, err := parseID("version", param("version"))
	err = cmp.Or(err, readEnvelope(body, func(r *jsonbody.Reader, name string) {
		switch name {
		case "resolutions":
			readResolutions(r, resolutions)
		case "dry_run":
			r.Bool(&dryRun)
		default:
			r.Unknown()
		}
	}))
	return commit.Revert(key, version, resolutions, dryRun), err
}

func readResolutions(r *jsonbody.Reader, resolutions map[string]merge.Side) {
	if r.Null() {
		return
	}
	r.Object(func(path string) {
		var side merge.Side
		jsonbody.Choice(r, &side, merge.Yours, merge.Theirs)
		resolutions[path] = side
	})
}

// within makes an edit's failures point into the member that holds its body.
func within(member string, edit aggregate.Edit) aggregate.Edit {
	return func(draft aggregate.Aggregate, from aggregate.Origin) error {
		err := edit(draft, from)
		p := problem.From(err)
		if p == nil || len(p.Errors) == 0 {
			return err
		}
		for i := range p.Errors {
			p.Errors[i].Path = member + p.Errors[i].Path
		}
		return problem.Fields(p.Errors...)
	}
}
