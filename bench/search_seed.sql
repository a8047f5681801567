-- A shop's three years of five-line orders, loaded without triggers, with $orders for their number.
-- As in real life, the time and the status go with the id. The revisions have times but no bodies.
ALTER TABLE customers DISABLE TRIGGER ALL;
ALTER TABLE orders DISABLE TRIGGER ALL;
ALTER TABLE order_lines DISABLE TRIGGER ALL;
ALTER TABLE payments DISABLE TRIGGER ALL;
SELECT setseed(0);

INSERT INTO customers (name, email) SELECT 'Shop ' || md5(n::text), 'shop-' || n || '@example.com' FROM generate_series(1, $orders / 100) n;

INSERT INTO orders (reference, customer_id, email, status, placed_at, modified_at, currency, note, metadata, shipping, tax_rate_ppm)
SELECT CASE WHEN random() < 0.3 THEN 'WEB-' ELSE 'POS-' END || n,
    CASE WHEN random() < 0.2 THEN 1 ELSE 2 + floor(random() * ($orders / 100 - 1)) END,
    CASE WHEN random() < 0.2 THEN 'buyer-' || n || '@example.com' ELSE '' END,
    CASE WHEN random() < 0.0002 THEN 'cancelled' WHEN n > 0.7 * $orders THEN 'confirmed' ELSE 'shipped' END,
    placed, CASE WHEN random() < 0.0002 THEN '2027-01-01' ELSE placed END, 'USD', '0',
    jsonb_build_object('channel', CASE WHEN random() < 0.0002 THEN 'fax' WHEN random() < 0.3 THEN 'phone' ELSE 'web' END), 500, 88750
FROM generate_series(1, $orders) n, LATERAL (SELECT '2024-01-01 00:00Z'::timestamptz + interval '1095 days' * n / $orders) AS t(placed);

INSERT INTO order_lines (order_id, id, sku, name, quantity, unit_price)
SELECT id, ('00000000-0000-4000-8000-00000000000' || line)::uuid,
    CASE WHEN line = 1 AND random() < 0.3 THEN 'MUG' ELSE 'A-' || floor(random() * $orders / 40) END, 'Mug', 2, 1250
FROM orders, generate_series(1, 5) line ORDER BY id, line;

INSERT INTO payments (order_id, kind, amount)
SELECT id, 'charge', CASE WHEN random() < 0.0002 THEN 20000 WHEN random() < 0.3 THEN 1000 ELSE 14109 END FROM orders;

INSERT INTO revisions (id, kind, version, tag, action, modified_by, modified_via, modified_at, paths, format, root, entry, slot)
SELECT id, 'order', 1, tag, 'created', 'clerk-a', '', modified_at, '[]', 1, '{}', 0, 0 FROM orders;

INSERT INTO stale_totals (order_id) SELECT id FROM orders;

ALTER TABLE customers ENABLE TRIGGER ALL;
ALTER TABLE orders ENABLE TRIGGER ALL;
ALTER TABLE order_lines ENABLE TRIGGER ALL;
ALTER TABLE payments ENABLE TRIGGER ALL;
