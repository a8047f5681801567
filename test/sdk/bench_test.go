package sdk_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

// BenchmarkSave alternates its three ways, so that a busy machine slows them alike, and reports medians.
func BenchmarkSave(b *testing.B) {
	s := apitest.Start(b)
	token := s.Token("clerk-a", "writer")
	client := must(orderlock.New(orderlock.Config{URL: s.URL, Token: token}))
	for _, lines := range []int{5, 1000} {
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			order := must(client.Orders.Create(b.Context(), draft(lines)))
			id, tag := order.Value.ID, order.ETag()
			bare := func(text string, keyed bool) []byte {
				request := must(http.NewRequestWithContext(b.Context(), http.MethodPatch,
					fmt.Sprint(s.URL, "/orders/", id), strings.NewReader(`{"note":"`+text+`"}`)))
				request.Header = http.Header{"Authorization": {"Bearer " + token}, "If-Match": {tag}, "Content-Type": {"application/json"}}
				if keyed {
					request.Header.Set("Idempotency-Key", fmt.Sprint(id, text))
				}
				response, err := http.DefaultClient.Do(request)
				if err != nil || response.StatusCode != http.StatusOK {
					b.Fatal(response, err)
				}
				defer response.Body.Close()
				tag = response.Header.Get("ETag")
				return must(io.ReadAll(response.Body))
			}
			ways := map[string]func(string){
				"bare": func(text string) { bare(text, false) },
				"keyed+parsed": func(text string) {
					if err := json.Unmarshal(bare(text, true), new(api.Order)); err != nil {
						b.Fatal(err)
					}
				},
				"sdk": func(text string) { tag = must(client.Orders.At(id, tag).Save(b.Context(), note(text))).ETag() },
			}
			times := map[string][]time.Duration{}
			for i := 0; b.Loop(); i++ {
				for name, save := range ways {
					start := time.Now()
					save(name + strconv.Itoa(i))
					times[name] = append(times[name], time.Since(start))
				}
			}
			for name, all := range times {
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2].Seconds()*1000, name+"-ms")
			}
		})
	}
}
