package aggregate

// The limits on the earlier versions that a snapshot keeps.
const (
	HotInterval        = hotInterval
	MaxEarlierVersions = maxEarlierVersions
	MaxEarlierBytes    = maxEarlierBytes
)
