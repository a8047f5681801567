//go:build record

package upgrade

import (
	"fmt"

	"github.com/orderlock/orderlock/test/upgrade/released"
)

const (
	mug     = `{"id":"#1","sku":"A-1","name":"Mug","quantity":2,"unit_price":1250}`
	teapot  = `{"id":"#2","sku":"B-2","name":"Théière \"1 l\" <&>","quantity":1,"unit_price":3999}`
	address = `"name":"Goods in","line1":"1 High Street","city":"Leeds","postal_code":"LS1 1AA","country":"GB"`
	// plain comes to 2500, and full to 7031.
	plain = `"currency":"USD","lines":[` + mug + `]`
	full  = `"currency":"USD","customer_id":1,"lines":[` + mug + `,` + teapot + `],"discount":500,"shipping":500,"tax_rate_ppm":88750,` +
		`"note":"Ring twice.\nIt's the \\ door. 🙂","metadata":{"channel":"phone","a/b~c":""},` +
		`"shipping_address":{` + address + `},"billing_address":{"name":"Accounts","country":"US"}`
)

// writeHistory fills the database, and leaves the server killed with work undone.
func (r *recorder) writeHistory() {
	r.writeCustomers()
	r.writeOrders()
	r.writeReceipts()
	r.writeScripts()
	r.takeLeases()
	r.driftAnOrder()
	r.awaitBackgroundWork()
	r.leaveWorkUndone()
	r.ask("/customers", "/orders?customer_id=1", "/orders?status=draft", "/orders?reference=R-1", "/leases", "/leases?group=desk")
	page := r.do(r.request("GET", "/orders?limit=3", ""))
	r.ask("/orders?limit=3", fmt.Sprint("/orders?limit=3&cursor=", page.Body["next_cursor"]))
	r.server.Kill()
	r.writeUndescribedScripts()
}

func (r *recorder) create(collection, members string, headers ...string) string {
	r.t.Helper()
	return r.do(r.request("POST", collection, withIDs("{"+members+"}"), headers...)).Location()
}

func (r *recorder) tag(path string) string { return r.do(r.request("GET", path, "")).ETag() }

// edit writes to an aggregate, or to a path below it, under its current tag.
func (r *recorder) edit(method, path, below, body string, headers ...string) {
	r.t.Helper()
	r.do(r.request(method, path+withIDs(below), withIDs(body), append(headers, "If-Match", r.tag(path))...))
}

func (r *recorder) advance(order string, statuses ...string) {
	r.t.Helper()
	for _, status := range statuses {
		r.edit("PATCH", order, "", `{"status":"`+status+`"}`)
	}
}

func (r *recorder) writeCustomers() {
	shop := r.create("/customers", `"name":"Shop","email":"shop@example.com","tax_rate_ppm":200000,"metadata":{"tier":"gold"},
		"addresses":[{"id":"#1",`+address+`},{"id":"#2","city":"Bath","country":"UK"}]`)
	r.edit("PATCH", shop, "", `{"name":"Corner shop"}`)
	r.edit("PATCH", shop, "", `{"addresses":[{"id":"#2","city":"Bath","country":"UK"},{"id":"#1",`+address+`}]}`)
	r.create("/customers", `"name":"Café"`)
	r.edit("DELETE", r.create("/customers", `"name":"Closed"`), "", "")
}

// writeOrders makes an order in each status. Edits of the root alone make revisions that share their children.
func (r *recorder) writeOrders() {
	draft := r.create("/orders", full+`,"reference":"R-1"`)
	r.edit("PATCH", draft, "", `{"note":"call first"}`)
	r.edit("PATCH", draft, "", `{"lines":[{"id":"#3","sku":"C-3","quantity":3,"unit_price":333},`+teapot+`,`+mug+`]}`)
	r.edit("PATCH", draft, "", `{"metadata":{"channel":null,"gift":"yes"}}`)
	r.edit("DELETE", draft, "/lines/#2", "")

	confirmed := r.create("/orders", full)
	r.advance(confirmed, "confirmed")
	r.edit("POST", confirmed, "/payments", `{"kind":"charge","amount":1000,"method":"card","reference":"ch-1"}`)

	// The tax on this one is half a unit.
	r.advance(r.create("/orders", `"currency":"JPY","customer_id":1,"tax_rate_ppm":100000,
		"lines":[{"sku":"D-4","quantity":1,"unit_price":105}],"shipping_address":{"city":"York","country":"UK"}`), "confirmed", "shipped")

	completed := r.create("/orders", full+`,"status":"shipped","payments":[{"kind":"charge","amount":7031}]`)
	r.advance(completed, "completed")
	r.edit("POST", completed, "/payments", `{"kind":"refund","amount":1250}`)
	r.edit("POST", completed, "/payments", `{"kind":"credit","amount":1250}`)

	r.advance(r.create("/orders", full+`,"payments":[{"kind":"charge","amount":700},{"kind":"refund","amount":700}]`), "cancelled")
	r.create("/orders", `"currency":"EUR"`)
	r.edit("DELETE", r.create("/orders", plain), "", "")
}

func (r *recorder) writeReceipts() {
	const key = "Idempotency-Key"
	order := r.create("/orders", plain, key, "create")
	r.edit("PATCH", order, "", `{"note":"keyed"}`, key, "patch")
	r.edit("PATCH", order, "", `{"shipping":300}`, key, `"quoted"`)
	r.do(r.request("POST", order+withIDs("/lines/#1/adjustments"), `{"delta":1}`, key, "adjust"))
	r.edit("POST", order, "/payments", `{"kind":"charge","amount":100}`, key, "pay")
	r.edit("DELETE", r.create("/orders", plain), "", "", key, "delete")
	r.create("/transactions", fmt.Sprintf(`"reads":[{"path":"/customers/1","etag":%q}],"writes":[
		{"method":"PATCH","path":%q,"if_match":%q,"body":{"discount":100}},
		{"method":"POST","path":"/customers","body":{"name":"Stall"}}]`, r.tag("/customers/1"), order, r.tag(order)), key, "transaction")
	entry := `{"method":"POST","path":"/orders","body":{` + plain + `,"status":"confirmed"}}`
	r.create("/customers/2/order-batches", `"writes":[`+entry+`,`+entry+`]`, key, "batch")
	r.ask(r.do(r.request("POST", "/customers/1/statements", "", key, "statement")).Location())

	rotated := r.request("PATCH", order, `{"note":"by the second key"}`, key, "rotated", "If-Match", r.tag(order))
	rotated.Token = r.program.CreateKey("clerk-a")
	r.do(rotated)
}

func (r *recorder) writeScripts() {
	r.sql(`INSERT INTO orders (reference, currency, shipping_address, billing_address)
			VALUES ('imported', 'GBP', '{"city": "Hull"}', '{"country": "UK", "line2": ""}');
		INSERT INTO order_lines (order_id, sku, quantity, unit_price) VALUES (currval('orders_id_seq'), 'E-5', 4, 250)`)
	r.sql(`SET LOCAL orderlock.actor = 'nightly-import';
		UPDATE order_lines SET quantity = 5 WHERE sku = 'E-5';
		INSERT INTO payments (order_id, kind, amount) VALUES (currval('orders_id_seq'), 'charge', 9999)`)
	r.sql(`INSERT INTO orders (reference, currency) VALUES ('mistake', 'GBP')`)
	r.sql(`DELETE FROM orders WHERE reference = 'mistake'`)

	r.sql(`ALTER TABLE orders ADD warehouse text NOT NULL DEFAULT 'north'; ALTER TABLE order_lines ADD bin integer`)
	r.sql(`UPDATE order_lines SET bin = 7, unit_price = 1200 WHERE order_id = 1 AND sku = 'A-1'`)
	r.sql(`UPDATE orders SET warehouse = 'south' WHERE id = 2`)
	r.edit("PATCH", "/orders/1", "", `{"note":"after a script"}`)
}

func (r *recorder) takeLeases() {
	clerkB, portal := r.program.CreateKey("clerk-b"), r.program.CreateKey("portal", "--delegate")
	ended := r.do(r.request("POST", "/orders/1/leases", ""))
	r.do(r.request("DELETE", ended.Location(), ""))
	for i, l := range []lease{
		{On: "/orders/1", Mode: "write", Key: r.Token},
		{On: r.create("/orders", plain), Mode: "exclusive", Key: r.Token},
		{On: "/orders/6", Mode: "shared", Key: r.Token},
		{On: "/orders/6", Mode: "shared", Key: clerkB},
		{On: r.create("/orders", plain), Mode: "write", Key: portal, OnBehalfOf: "desk-7"},
		{On: "/customers/2", Mode: "write", Key: clerkB},
	} {
		request := r.request("POST", l.On+"/leases", `{"mode":"`+l.Mode+`","ttl_seconds":3600,"group":"desk"}`, "Idempotency-Key", fmt.Sprint("lease-", i))
		request.Token = l.Key
		if l.OnBehalfOf != "" {
			request.Headers["On-Behalf-Of"] = l.OnBehalfOf
		}
		answer := r.do(request)
		l.Path, l.Token = answer.Location(), fmt.Sprint(answer.Body["token"])
		r.Leases = append(r.Leases, l)
		r.ask(l.On+"/leases", l.On+"/lease-events")
	}
	r.do(released.Request{Token: portal, Method: "PATCH", Path: "/orders/3", Body: `{"note":"by a delegate"}`,
		Headers: released.Headers{"On-Behalf-Of": "desk-7", "If-Match": r.tag("/orders/3"), "Idempotency-Key": "delegated"}})
}

// driftAnOrder lets a trigger change a row inside the server's transaction, which the released build does not notice.
func (r *recorder) driftAnOrder() {
	r.sql(`CREATE FUNCTION charge_shipping() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.shipping := 499; RETURN NEW; END$$;
		CREATE TRIGGER charge_shipping BEFORE UPDATE ON orders FOR EACH ROW
		WHEN (OLD.status = 'draft' AND NEW.status = 'confirmed') EXECUTE FUNCTION charge_shipping()`)
	r.Drifted = r.create("/orders", plain)
	r.advance(r.Drifted, "confirmed")
}

// leaveWorkUndone takes a cursor, and then keeps the server's later changes in the outbox by holding the feed's lock.
func (r *recorder) leaveWorkUndone() {
	cursor := r.do(r.request("GET", "/changes?after=now", "")).Body["next_cursor"]
	r.Feed.Request = r.request("GET", fmt.Sprint("/changes?after=", cursor), "")
	r.edit("PATCH", "/orders/2", "", `{"note":"in the feed"}`)
	r.ask(fmt.Sprint("/changes?limit=", len(r.do(r.request("GET", "/changes", "")).Body["items"].([]any))))

	r.sql(`SELECT pg_advisory_lock(hashtextextended('orderlock/feed', 0))`)
	r.edit("PATCH", "/orders/2", "", `{"note":"in the outbox"}`)
	r.create("/orders", plain+`,"reference":"late"`)
}

// writeUndescribedScripts runs while no server does, so nothing fills in the paths of these revisions.
func (r *recorder) writeUndescribedScripts() {
	// The killed server's last transaction may still be waiting for the feed's lock.
	r.sql(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	r.sql(`SELECT pg_advisory_unlock_all()`)
	r.sql(`UPDATE orders SET shipping_address = '{"postal_code": "HU1", "country": "UK"}' WHERE reference = 'imported'`)
	r.sql(`INSERT INTO customer_addresses (customer_id, city) VALUES (1, 'Ely')`)
	r.sql(`ALTER TABLE order_lines ADD total numeric(20, 2) GENERATED ALWAYS AS (quantity * unit_price / 100.0) STORED`)
	r.sql(`UPDATE order_lines SET quantity = 3 WHERE order_id = 2 AND sku = 'A-1'`)
	r.sql(`UPDATE orders SET discount = 600 WHERE id = 2`)
	must(r.t, r.conn.QueryRow(r.t.Context(),
		`INSERT INTO statements (customer_id, requested_by) VALUES (1, 'clerk-a') RETURNING '/statements/' || id`).Scan(&r.PendingStatement))
	r.ask(r.PendingStatement)
}
