version: "2"
sql:
  - engine: postgresql
    schema: db/migrations
    queries: db/queries
    gen:
      go:
        package: dbsqlc
        out: internal/dbsqlc
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        omit_unused_structs: true
        query_parameter_limit: 3
        rename:
          ids: IDs
          order_ids: OrderIDs
          customer_ids: CustomerIDs
          ttl_seconds: TTLSeconds
        overrides:
          - { db_type: timestamptz, go_type: time.Time }
          - { db_type: pg_catalog.timestamptz, go_type: time.Time }
          - { db_type: timestamptz, nullable: true, go_type: { import: time, type: Time, pointer: true } }
          - { db_type: uuid, go_type: { type: "[16]byte" } }
          - { db_type: aggregate_kind, go_type: string }
