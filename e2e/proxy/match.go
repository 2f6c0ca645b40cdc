package proxy

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
)

// Request is an entry in the HTTP proxy's request log.
type Request struct {
	Method, Path string
	Query        url.Values
	// Accept distinguishes a metadata-only request from one for full objects.
	Accept string
}

func summarizeRequest(r *http.Request) Request {
	return Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Accept: r.Header.Get("Accept")}
}

// Match selects requests.
type Match func(Request) bool

// MatchAny matches every request.
func MatchAny(Request) bool { return true }

// IsWrite matches requests that change an object, which excludes access reviews.
func IsWrite(r Request) bool {
	return r.Method != http.MethodGet && !strings.HasSuffix(r.Path, "reviews")
}

// IsDryRun matches server-side dry runs.
func IsDryRun(r Request) bool { return r.Query.Has("dryRun") }

// IsWatch matches watch requests.
func IsWatch(r Request) bool { return r.Query.Get("watch") == "true" || r.Query.Get("watch") == "1" }

// MatchResource matches requests for a resource such as "secrets".
func MatchResource(plural string) Match {
	return func(r Request) bool { return slices.Contains(strings.Split(r.Path, "/"), plural) }
}

// MatchAll matches the requests that satisfy every predicate in matches.
func MatchAll(matches ...Match) Match {
	return func(r Request) bool {
		return !slices.ContainsFunc(matches, func(match Match) bool { return !match(r) })
	}
}

// MatchNth matches only the nth request that satisfies match. n is 1-based.
func MatchNth(n int, match Match) Match {
	var matchCount atomic.Int64
	return func(r Request) bool { return match(r) && matchCount.Add(1) == int64(n) }
}

// MatchFirst matches only the first n requests that satisfy match.
func MatchFirst(n int, match Match) Match {
	var matchCount atomic.Int64
	return func(r Request) bool { return match(r) && matchCount.Add(1) <= int64(n) }
}
