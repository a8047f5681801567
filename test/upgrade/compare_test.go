package upgrade

import (
	"fmt"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/test/upgrade/released"
)

// wantAnswer fails unless the response holds all that the released build's did.
func (u *upgraded) wantAnswer(t *testing.T, got *apitest.Response, want released.Answer) {
	t.Helper()
	got.Want(want.Status)
	for name, value := range want.Headers {
		if got.Header.Get(name) != value {
			t.Errorf("%s is %q, and was %q", name, got.Header.Get(name), value)
		}
	}
	if want.Body != nil {
		u.wantValue(t, "", got.Object(), want.Body)
	}
}

// wantValue compares JSON values. An object may have gained members, and
// payment_status, which is derived, may be defined anew.
func (u *upgraded) wantValue(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case M:
		object, _ := got.(M)
		if object == nil {
			t.Errorf("%s is %v, and was %v", path, got, want)
			return
		}
		for name, member := range want {
			value, found := object[name]
			switch {
			case name == "payment_status":
			case !found:
				t.Errorf("%s/%s is missing, and was %v", path, name, member)
			case (name == "acquired_at" || name == "expires_at") && u.isMoved(value, member):
			default:
				u.wantValue(t, path+"/"+name, value, member)
			}
		}
	case []any:
		list, isList := got.([]any)
		if !isList || len(list) != len(want) {
			t.Errorf("%s is %v, and was %v", path, got, want)
			return
		}
		for i := range want {
			u.wantValue(t, fmt.Sprint(path, "/", i), list[i], want[i])
		}
	default:
		if got != want {
			t.Errorf("%s is %#v, and was %#v", path, got, want)
		}
	}
}

// isMoved reports whether a lease's time is the recorded one, moved as upgrade moves it.
func (u *upgraded) isMoved(got, recorded any) bool {
	now, errNow := time.Parse(time.RFC3339, fmt.Sprint(got))
	then, errThen := time.Parse(time.RFC3339, fmt.Sprint(recorded))
	return errNow == nil && errThen == nil && now.Sub(then) == u.age
}
