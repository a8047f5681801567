package webhooks

import (
	"net/http"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestManual(t *testing.T) {
	s, _ := start(t)
	s.RunPage("docs/webhooks.md")
}

func TestASecretIsShownOnlyToTheRequestThatCreatedIt(t *testing.T) {
	s, admin := start(t, loopback)
	body := M{"url": strings.Replace(newReceiver(t).url, "//", "//user:hunter2@", 1)}
	hook := admin.Post("/webhooks", body, apitest.Key("once")).Want(201)
	admin.Post("/webhooks", body, apitest.Key("once")).Want(201).Has("id", 1).Has("secret", hook.Str("secret"))
	for _, path := range []string{"/webhooks", hook.Location()} {
		if shown := string(admin.Get(path).Want(200).Body); strings.Contains(shown, "whsec_") || strings.Contains(shown, "hunter2") {
			t.Errorf("%s shows %s", path, shown)
		}
		s.As("clerk-a").Get(path).Want(403, "forbidden")
	}
	for range 2 {
		admin.Delete(hook.Location(), apitest.Key("delete")).Want(204)
	}
	admin.Delete(hook.Location()).Want(404, "not_found")
	admin.Post("/webhooks", body, apitest.Key("once")).Want(404, "not_found")
	admin.Get("/webhooks").Want(200).Has("items", []M{})
}

func TestAWebhookStartsAtItsCursorAndEndsWithItsDeletion(t *testing.T) {
	_, admin := start(t, loopback)
	first := create(admin)
	cursor := admin.Get("/changes?after=now").Want(200).Str("next_cursor")
	second := create(admin)
	deleted, kept := newReceiver(t), newReceiver(t)
	hook := admin.Post("/webhooks", M{"url": deleted.url, "after": cursor}).Want(201)
	admin.Post("/webhooks", M{"url": kept.url, "after": "start"}).Want(201)
	underWay := deleted.next(second)
	admin.Delete(hook.Location()).Want(204)
	underWay.status <- http.StatusOK
	kept.next(first, second).status <- http.StatusOK
	for range 2 {
		kept.next(create(admin)).status <- http.StatusOK
	}
	deleted.wantNothing()
}

func TestBadWebhooksAreRefused(t *testing.T) {
	_, admin := start(t)
	url := newReceiver(t).url
	for _, bad := range []any{nil, "", 5, "receiver.example/hook", "ftp://receiver.example", "https://", "https://a b/", url + "/" + strings.Repeat("x", 2000)} {
		admin.Post("/webhooks", M{"url": bad}).Want(422, "invalid").Has("errors.0.path", "/url")
	}
	admin.Post("/webhooks", M{"url": url, "after": "yesterday"}).Want(422, "invalid").Has("errors.0.path", "/after")
	admin.Post("/webhooks", M{"url": url, "after": "7-1-other"}).Want(410, "cursor_expired")
	admin.Get("/webhooks").Want(200).Has("items", []M{})

	tally := apitest.Tally(apitest.Together(t, 103, func(int) *apitest.Response { return admin.Post("/webhooks", M{"url": url}) }))
	if tally[201] != 100 || tally[409] != 3 {
		t.Errorf("103 creates got %v", tally)
	}
}
