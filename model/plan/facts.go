package plan

import (
	"reflect"

	"hrtop/model"
)

// Facts is the input of Make: a release and the results of the queries that have been run for it.
type Facts struct {
	Release *model.Release
	results []queryResult
}

type queryResult struct {
	query Requirement
	// value has the type parameter of the Query, which Facts.SetResult enforces.
	value any
	err   error
}

// Requirement is a Query of any result type. Make returns one when Facts lacks its result.
type Requirement interface{ isQuery() }

// Query identifies a fact of type T.
type Query[T any] interface {
	Requirement
	acceptResult(T)
}

// queryOf is embedded in a struct to make it a Query[T].
type queryOf[T any] struct{}

func (queryOf[T]) isQuery()       {}
func (queryOf[T]) acceptResult(T) {}

// SetResult stores the result of query.
func (f *Facts) SetResult[T any](query Query[T], value T) {
	f.results = append(f.results, queryResult{query: query, value: value})
}

// SetError stores err as the result of query. Make refuses a plan that depends on query.
func (f *Facts) SetError(query Requirement, err error) {
	f.results = append(f.results, queryResult{query: query, err: err})
}

// getFact returns the result of query, which callers must not modify. For a missing or failed result it returns the
// zero value and sets b.unresolvedQuery, so that Make discards the partial plan.
func (b *builder) getFact[T any](query Query[T]) (value T) {
	if b.unresolvedQuery != nil {
		return value
	}
	for _, result := range b.facts.results {
		if !reflect.DeepEqual(result.query, query) {
			continue
		}
		if result.err != nil {
			b.unresolvedQuery = &result
			return value
		}
		return result.value.(T)
	}
	b.unresolvedQuery = &queryResult{query: query}
	return value
}
