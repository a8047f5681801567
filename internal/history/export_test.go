package history

// These are for tests that import a kind, and so cannot be in this package.

const (
	FormatWhole   = formatWhole
	FormatChanges = formatChanges
)

var ApplyBody = applyBody

func (r Record) Format() int16 { return r.format }
