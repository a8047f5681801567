version: "2"
sql:
  # What every kind of aggregate shares.
  - engine: postgresql
    schema: db/migrations
    queries:
      - db/queries/api_keys.sql
      - db/queries/feed.sql
      - db/queries/idempotency.sql
      - db/queries/leases.sql
      - db/queries/revisions.sql
      - db/queries/session.sql
      - db/queries/webhooks.sql
    gen:
      go:
        package: dbsqlc
        out: internal/dbsqlc
        query_parameter_limit: 3
        <<: &options
          sql_package: pgx/v5
          emit_pointers_for_null_types: true
          omit_unused_structs: true
          rename: { ids: IDs, ttl_seconds: TTLSeconds, url: URL }
          overrides:
            - { db_type: timestamptz, go_type: time.Time }
            - { db_type: pg_catalog.timestamptz, go_type: time.Time }
            - { db_type: timestamptz, nullable: true, go_type: { import: time, type: Time, pointer: true } }
            - { db_type: aggregate_kind, go_type: string }

  # Each kind has a package of its own. With up to five plain arguments, its
  # methods have the types that store.Queries asks for.
  - engine: postgresql
    schema: db/migrations
    queries: [db/queries/orders.sql, db/queries/search.sql, db/queries/statements.sql, db/queries/totals.sql]
    gen:
      go: { package: ordersql, out: internal/orders/ordersql, query_parameter_limit: 6, <<: *options }
  - engine: postgresql
    schema: db/migrations
    queries: db/queries/customers.sql
    gen:
      go: { package: customersql, out: internal/customers/customersql, query_parameter_limit: 6, <<: *options }
  - engine: postgresql
    schema: [db/migrations, examples/tickets/migrations]
    queries: examples/tickets/queries.sql
    gen:
      go: { package: ticketsql, out: examples/tickets/ticketsql, query_parameter_limit: 6, <<: *options }
