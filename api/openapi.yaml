openapi: 3.0.3
info:
  title: Orderlock
  version: 1.0.0
  license: {name: MIT, url: 'https://opensource.org/license/mit'}
  description: |
    Many people edit the same orders, and nobody's change is lost.

    1. Read an order and keep its `ETag`.
    2. Send your edit with that tag in `If-Match`. Without it the answer is 428.
    3. If someone else wrote first, the answer is 412. It names them, lists what they changed,
       and says whether your edit would merge.

    Orders and customers are aggregates: a root and its children share one version, one history
    and their leases.

    Checks run in this order: 401 and 403, idempotent replay, 404 and 410, 423, 428, 412, then
    422 and 409. A refused request changes nothing. Every error is `application/problem+json`
    with a stable `code`. Unknown members of a body are 422, and unknown query parameters 400.

    A precondition is never ignored. Every write to an aggregate, a merge and taking a lease too,
    is 412 if `If-None-Match` matches the current tag or is `*`. On a route that has no version
    (creates, lists of orders or customers, exports, the feed, `/leases` and the paths below it,
    transactions, batches and `/bulk`), `If-Match` is 400.

    Every GET also answers HEAD. Any page of a list or of the feed may end before `limit` to bound
    its bytes, so only a null `next_cursor` ends a list.

    In a PUT, PATCH or merge, a line or address without an `id` is the row of the edited version
    that the list does not name by id and that it equals. Failing that, a line is the next such
    row with its `sku`. Only then is it new.

    Money is in whole minor units, and a write keeps every amount and total within 2^53-1 of zero.
    Rounding is half away from zero. A quantity is a decimal number, which the server keeps exactly.
    Responses state no limits, because they may hold what an SQL script wrote.
servers:
  - url: /
    description: The server that serves this document.
security:
  - apiKey: []
tags:
  - {name: Orders, description: Optimistic locking on the whole order.}
  - {name: Lines and payments, description: "An order's children, guarded by the order's ETag."}
  - {name: Shipments, description: "What has left the warehouse, guarded by the order's ETag."}
  - {name: Customers, description: 'The second aggregate, under the same locks.'}
  - {name: Merge, description: Three-way merge after a conflict.}
  - {name: History, description: 'Revisions, the change feed, undoing and erasure.'}
  - {name: Leases, description: 'Pessimistic locks, for edits that are too costly to lose.'}
  - {name: Transactions, description: Several writes and a read set that commit as one.}
  - {name: Bulk, description: Many independent requests in one.}
  - {name: Batches and statements, description: "A lock on the range of a customer's orders."}
  - {name: Webhooks, description: 'The change feed, pushed to other systems.'}
  - {name: Service, description: 'Identity, health and documentation.'}

# Each success is written out in its operation, because swagger-typescript-api reads no body from
# a response that is a $ref. x-minimal marks the answers that only `Prefer: return=minimal` gets.
paths:
  /orders:
    get:
      operationId: listOrders
      tags: [Orders]
      summary: List and search orders
      description: |
        Summaries, each with its `etag`, or whole orders. All filters combine. A search sees every
        change that was committed before it, a script's too, and no lease hides an order from it. A
        filter, time or cursor that cannot be read is 400, and `detail` names it.
      parameters:
        - $ref: '#/components/parameters/StatusFilter'
        - $ref: '#/components/parameters/PaymentStatusFilter'
        - $ref: '#/components/parameters/CustomerFilter'
        - $ref: '#/components/parameters/ReferenceFilter'
        - $ref: '#/components/parameters/SkuFilter'
        - $ref: '#/components/parameters/MetadataKeyFilter'
        - $ref: '#/components/parameters/MetadataValueFilter'
        - $ref: '#/components/parameters/PlacedFrom'
        - $ref: '#/components/parameters/PlacedBefore'
        - $ref: '#/components/parameters/ModifiedFrom'
        - $ref: '#/components/parameters/OrderSearch'
        - $ref: '#/components/parameters/OrderBy'
        - $ref: '#/components/parameters/IncludeFull'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: A page of orders, which may be short or empty although more follow.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/OrderPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    post:
      operationId: createOrder
      tags: [Orders]
      summary: Create an order
      description: |
        Only `currency` is needed. With `status`, `placed_at`, `payments` and `shipments`, an order
        can be imported whole. The server chooses `id`, and refuses one in the body. A `created_at`,
        of the order or of a payment, is 422. So are `totals` or a line's `total` that disagree with
        the computed ones, which lets an importer check its sums.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/OrderCreate'}
            example:
              currency: USD
              lines: [{sku: A-1, name: Mug, quantity: 2, unit_price: 1250}]
      responses:
        '201':
          description: 'The new order, at version 1. Under `Prefer: return=minimal` there is no body.'
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Location: {$ref: '#/components/headers/Location'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/preview:
    post:
      operationId: previewOrder
      tags: [Orders]
      summary: Work out a new order's totals
      description: |
        Takes the body of a create, and writes nothing. It is refused as that create would be, except
        for what only the database knows, such as a `reference` in use or a missing customer. To
        preview an edit of a stored order, merge it with `dry_run`.
      parameters:
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/OrderCreate'}
            example:
              currency: EUR
              tax_rate_ppm: 190000
              lines: [{sku: A-1, name: Mug, quantity: 2, unit_price: 1250}]
      responses:
        '200':
          description: The totals that the order would have.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/OrderPreview'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/export:
    get:
      operationId: exportOrders
      tags: [Orders]
      summary: Export orders
      description: |
        Streams every order that the filters match, from one snapshot. A stream that breaks ends
        with half a record and an aborted connection, so it never looks complete. If the server is
        already running as many exports as it allows, the answer is 503 with `Retry-After`.
      parameters:
        - name: format
          in: query
          description: |
            `ndjson` has one whole `Order` on each line. `csv` has a header and a row for each of an
            order's lines, or one row if it has none. Its amounts are in major units, and it is UTF-8
            with a byte order mark.
          schema: {type: string, enum: [ndjson, csv], default: ndjson}
        - $ref: '#/components/parameters/StatusFilter'
        - $ref: '#/components/parameters/PaymentStatusFilter'
        - $ref: '#/components/parameters/CustomerFilter'
        - $ref: '#/components/parameters/ReferenceFilter'
        - $ref: '#/components/parameters/SkuFilter'
        - $ref: '#/components/parameters/MetadataKeyFilter'
        - $ref: '#/components/parameters/MetadataValueFilter'
        - $ref: '#/components/parameters/PlacedFrom'
        - $ref: '#/components/parameters/PlacedBefore'
        - $ref: '#/components/parameters/ModifiedFrom'
        - $ref: '#/components/parameters/OrderSearch'
        - $ref: '#/components/parameters/OrderBy'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: The orders, as a stream.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            # OpenAPI 3.0 has no schema for a sequence of JSON values.
            application/x-ndjson: {}
            text/csv:
              schema: {type: string, format: binary}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    get:
      operationId: getOrder
      tags: [Orders]
      summary: Read an order
      description: Keep the `ETag`, which a write must quote in `If-Match`.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/IfNoneMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: The order.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    head:
      operationId: headOrder
      tags: [Orders]
      summary: Read an order's ETag
      description: Answers as GET does, without a body.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/IfNoneMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: It exists, and has this ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            ETag: {$ref: '#/components/headers/EntityTag'}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/HeadRefused'}
        '401': {$ref: '#/components/responses/HeadRefused'}
        '403': {$ref: '#/components/responses/HeadRefused'}
        '404': {$ref: '#/components/responses/HeadRefused'}
        '409': {$ref: '#/components/responses/HeadRefused'}
        '410': {$ref: '#/components/responses/HeadRefused'}
        '412': {$ref: '#/components/responses/HeadRefused'}
        '423': {$ref: '#/components/responses/HeadRefused'}
        '500': {$ref: '#/components/responses/HeadRefused'}
        '503': {$ref: '#/components/responses/HeadRefused'}
    put:
      operationId: replaceOrder
      tags: [Orders]
      summary: Replace an order
      description: |
        Sets every writable member, so the body of a GET can be edited and sent back. An omitted
        member is emptied, except `status`, `placed_at`, `payments` and `shipments`, which are kept.
        Derived members and the server's timestamps are ignored. An `etag` or `version` in the body
        must be current as well as `If-Match`.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/OrderReplace'}
            example:
              currency: USD
              note: leave at door
              lines: [{id: 0b9c6f0e-5d1a-4c55-9f0b-3a7e1c2d4e61, sku: A-1, quantity: 3, unit_price: 1250}]
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    patch:
      operationId: patchOrder
      tags: [Orders]
      summary: Change part of an order
      description: |
        A JSON merge patch (RFC 7396). An absent member is kept, `null` empties one, and a list
        replaces the whole list.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: {$ref: '#/components/schemas/OrderPatch'}
            example: {note: leave at door}
          application/json:
            schema: {$ref: '#/components/schemas/OrderPatch'}
            example: {note: leave at door}
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    delete:
      operationId: deleteOrder
      tags: [Orders]
      summary: Delete an order
      description: |
        Only a draft or cancelled order without payments can be deleted. The revisions stay
        readable.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '204':
          description: It is done.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/lines:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: addLine
      tags: [Lines and payments]
      summary: Add a line
      description: |
        Always adds a line, even if an equal one exists. On a draft, with an `Idempotency-Key` and no
        `If-Match`, it applies to whatever version is current. Otherwise it needs `If-Match`.
      parameters:
        - $ref: '#/components/parameters/IfMatchOptional'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/LineCreate'}
            example: {sku: B-2, name: Teapot, quantity: 1, unit_price: 3400}
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/lines/{line}:
    parameters:
      - $ref: '#/components/parameters/OrderId'
      - $ref: '#/components/parameters/LineId'
    patch:
      operationId: patchLine
      tags: [Lines and payments]
      summary: Change a line
      description: A merge patch of one line, guarded by the order's ETag.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: {$ref: '#/components/schemas/LinePatch'}
            example: {quantity: 3}
          application/json:
            schema: {$ref: '#/components/schemas/LinePatch'}
            example: {quantity: 3}
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    delete:
      operationId: removeLine
      tags: [Lines and payments]
      summary: Remove a line
      description: Guarded by the order's ETag. Answers with the whole order.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/lines/{line}/adjustments:
    parameters:
      - $ref: '#/components/parameters/OrderId'
      - $ref: '#/components/parameters/LineId'
    post:
      operationId: adjustLine
      tags: [Lines and payments]
      summary: Add to a line's quantity
      description: |
        Adds `delta` to the quantity. On a draft, with an `Idempotency-Key` and no `If-Match`, it
        applies to whatever version is current. Otherwise it needs `If-Match`.
      parameters:
        - $ref: '#/components/parameters/IfMatchOptional'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Adjustment'}
            example: {delta: 1}
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/payments:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: addPayment
      tags: [Lines and payments]
      summary: Record a payment
      description: |
        A payment with a `reference`, an `Idempotency-Key` and no `If-Match` applies to whatever
        version is current, so that a provider's webhook needs no GET. Any other is a decision made
        on a balance, and needs `If-Match`. A payment may not leave `paid` negative, nor `balance`
        without `allow_refund_due`. It cannot be changed or removed afterwards.
      parameters:
        - $ref: '#/components/parameters/IfMatchOptional'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PaymentCreate'}
            example: {kind: charge, amount: 1000, method: card, reference: ch-5501}
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/shipments:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: addShipment
      tags: [Shipments]
      summary: Record a shipment
      description: |
        The order must be confirmed or shipped, and no line may ship more than its quantity. A line
        cannot then be cut below what has shipped or be removed, and the order cannot be cancelled.
        `status` does not change.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ShipmentCreate'}
            example:
              carrier: DHL
              tracking: JD0146000062
              items: [{line_id: 0b9c6f0e-5d1a-4c55-9f0b-3a7e1c2d4e61, quantity: 1}]
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/shipments/{shipment}:
    parameters:
      - $ref: '#/components/parameters/OrderId'
      - $ref: '#/components/parameters/ShipmentId'
    delete:
      operationId: removeShipment
      tags: [Shipments]
      summary: Remove a shipment
      description: The order must be confirmed or shipped. Answers with the whole order.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/merge:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: mergeOrder
      tags: [Merge]
      summary: Merge an edit of an older version of an order
      description: |
        Carries the changes that you made to `base_etag` over to the current version, as one new
        version. Changes to different paths, or to the same value, combine. If any collide, nothing
        is written and the answer is 409 `merge_conflict`. Let a person choose, then resend with
        `resolutions`, and with the `current_etag` of that answer in `If-Match`.

        Decisions do not merge. These collide although their paths differ: `status` with money,
        `currency`, payments, lines or addresses; `currency` with money; a line's `sku` or removal
        with anything on that line; `shipping_address` with a tax rate;
        `prices_include_tax` with an amount; a line's `unit` with its quantity or price, and its
        `price_per` with its `unit_price`.
      parameters:
        - $ref: '#/components/parameters/IfMatchOptional'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/OrderMerge'}
            example: {base_etag: '"7.k3x9q2ab"', patch: {note: leave at door}}
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/revisions:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    get:
      operationId: listOrderRevisions
      tags: [History]
      summary: List an order's revisions
      description: |
        Who changed which paths and when, by version. They stay readable after the order is deleted.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/PathFilter'
        - $ref: '#/components/parameters/IncludeChanges'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/LeaseTokenIgnored'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: A page of revisions.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RevisionPage'}
              example:
                items:
                  - {version: 7, etag: '"7.k3x9q2ab"', action: updated, modified_by: clerk-b, modified_at: '2027-01-02T10:00:00Z', paths: [/note]}
                next_cursor: null
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/revisions/{version}:
    parameters:
      - $ref: '#/components/parameters/OrderId'
      - $ref: '#/components/parameters/Version'
    get:
      operationId: getOrderRevision
      tags: [History]
      summary: Read an order as it was
      description: |
        The whole order at that version, with the ETag that it had then. The version that deleted it
        is 410.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/LeaseTokenIgnored'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: The order.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/revisions/{version}/revert:
    parameters:
      - $ref: '#/components/parameters/OrderId'
      - $ref: '#/components/parameters/Version'
    post:
      operationId: revertOrderRevision
      tags: [History]
      summary: Undo one revision of an order
      description: |
        Undoes that one revision as a new version, and keeps later edits. It is a merge: if a later
        edit collides, nothing is written and the answer is 409 `merge_conflict`. Let a person choose,
        then resend with `resolutions`, in which `yours` undoes and `theirs` keeps the later edit.

        A payment and the order's creation are never undone (409, with the rule `not_revertible`).
        Only an admin may undo a step of `status` (403). The order's other rules hold as in any write.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/AllowRefundDue'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Revert'}
            example: {dry_run: true}
      responses:
        '200':
          description: The whole order after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/erasure:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    post:
      operationId: eraseOrder
      tags: [History]
      summary: Erase an order's personal data
      description: |
        For admins. Makes a new version without personal data, whatever the status, and removes that
        data from every revision: the email, the note, all metadata, tracking numbers, and the
        addresses but for their country. Amounts, versions and actors stay.

        It needs `If-Match`, unless the order is deleted. It cannot be undone: a merge from an earlier
        version that would bring personal data in is 409, with the rule `erased`.
      parameters:
        - $ref: '#/components/parameters/IfMatchOptional'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      responses:
        '200':
          description: The whole order, without personal data.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Order'}
              examples:
                order: {$ref: '#/components/examples/Order'}
        '204':
          description: |
            The order is deleted, and its revisions now hold no personal data. Or it exists, and
            the request had `Prefer: return=minimal`.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTagIfAny'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/leases:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    get:
      operationId: listOrderLeases
      tags: [Leases]
      summary: List the leases on an order
      description: The live leases, without their tokens.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: A page of live leases.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/LeasePage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    post:
      operationId: acquireOrderLease
      tags: [Leases]
      summary: Lease an order
      description: |
        Takes the lease and then reads the order, so the copy in the answer is current for as long
        as the lease lasts. A lease that stands in the way is 423, at once or after `wait_seconds`.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/LeaseRequest'}
            example: {mode: write, ttl_seconds: 300, group: tab-1}
      responses:
        '201':
          description: The lease, its token and the order, whose ETag is in the header.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Location: {$ref: '#/components/headers/Location'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/OrderLease'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /orders/{id}/lease-events:
    parameters:
      - $ref: '#/components/parameters/OrderId'
    get:
      operationId: listOrderLeaseEvents
      tags: [Leases]
      summary: List an order's lease events
      description: The audit trail of every lease on it.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: A page of lease events.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/LeaseEventPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers:
    get:
      operationId: listCustomers
      tags: [Customers]
      summary: List and search customers
      description: |
        Summaries by id, each with its `etag`, or whole customers. The filters combine, and no lease
        hides a customer from them.
      parameters:
        - name: email
          in: query
          description: Only customers with this whole email, in any letter case.
          schema: {type: string}
        - name: q
          in: query
          description: The start of a name or an email, in any letter case. `%` and `_` are plain characters.
          schema: {type: string}
        - $ref: '#/components/parameters/IncludeFull'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: A page of customers, which may be short or empty although more follow.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/CustomerPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    post:
      operationId: createCustomer
      tags: [Customers]
      summary: Create a customer
      description: Only `name` is needed. The server chooses `id`, and refuses one in the body.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/CustomerCreate'}
            example: {name: Example Ltd, email: orders@example.com}
      responses:
        '201':
          description: 'The new customer, at version 1. Under `Prefer: return=minimal` there is no body.'
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Location: {$ref: '#/components/headers/Location'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Customer'}
              examples:
                customer: {$ref: '#/components/examples/Customer'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers/{id}:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
    get:
      operationId: getCustomer
      tags: [Customers]
      summary: Read a customer
      description: Keep the `ETag`, which a write must quote in `If-Match`.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/IfNoneMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: The customer.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Customer'}
              examples:
                customer: {$ref: '#/components/examples/Customer'}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    head:
      operationId: headCustomer
      tags: [Customers]
      summary: Read a customer's ETag
      description: Answers as GET does, without a body.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/IfNoneMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: It exists, and has this ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            ETag: {$ref: '#/components/headers/EntityTag'}
        '304': {$ref: '#/components/responses/NotModified'}
        '400': {$ref: '#/components/responses/HeadRefused'}
        '401': {$ref: '#/components/responses/HeadRefused'}
        '403': {$ref: '#/components/responses/HeadRefused'}
        '404': {$ref: '#/components/responses/HeadRefused'}
        '409': {$ref: '#/components/responses/HeadRefused'}
        '410': {$ref: '#/components/responses/HeadRefused'}
        '412': {$ref: '#/components/responses/HeadRefused'}
        '423': {$ref: '#/components/responses/HeadRefused'}
        '500': {$ref: '#/components/responses/HeadRefused'}
        '503': {$ref: '#/components/responses/HeadRefused'}
    put:
      operationId: replaceCustomer
      tags: [Customers]
      summary: Replace a customer
      description: |
        Sets every writable member, so the body of a GET can be edited and sent back. An omitted
        member is emptied. Derived members and timestamps are ignored. An `etag` or `version` in the
        body must be current as well as `If-Match`.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/CustomerReplace'}
            example: {name: Example Ltd, addresses: [{city: Albany, region: NY, country: US}]}
      responses:
        '200':
          description: The whole customer after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Customer'}
              examples:
                customer: {$ref: '#/components/examples/Customer'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    patch:
      operationId: patchCustomer
      tags: [Customers]
      summary: Change part of a customer
      description: |
        A JSON merge patch (RFC 7396). An absent member is kept, `null` empties one, and a list
        replaces the whole list.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: {$ref: '#/components/schemas/CustomerPatch'}
            example: {tax_rate_ppm: 80000}
          application/json:
            schema: {$ref: '#/components/schemas/CustomerPatch'}
            example: {tax_rate_ppm: 80000}
      responses:
        '200':
          description: The whole customer after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Customer'}
              examples:
                customer: {$ref: '#/components/examples/Customer'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    delete:
      operationId: deleteCustomer
      tags: [Customers]
      summary: Delete a customer
      description: A customer with orders cannot be deleted. The revisions stay readable.
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '204':
          description: It is done.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers/{id}/merge:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
    post:
      operationId: mergeCustomer
      tags: [Merge]
      summary: Merge an edit of an older version of a customer
      description: |
        Carries the changes that you made to `base_etag` over to the current version, as one new
        version. Changes to different paths, or to the same value, combine. If any collide, nothing
        is written and the answer is 409 `merge_conflict`. Let a person choose, then resend with
        `resolutions`, and with the `current_etag` of that answer in `If-Match`.
      parameters:
        - $ref: '#/components/parameters/IfMatchOptional'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/CustomerMerge'}
            example: {base_etag: '"7.k3x9q2ab"', patch: {tax_rate_ppm: 80000}}
      responses:
        '200':
          description: The whole customer after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Customer'}
              examples:
                customer: {$ref: '#/components/examples/Customer'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers/{id}/revisions:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
    get:
      operationId: listCustomerRevisions
      tags: [History]
      summary: List a customer's revisions
      description: |
        Who changed which paths and when, by version. They stay readable after the customer is
        deleted.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/PathFilter'
        - $ref: '#/components/parameters/IncludeChanges'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/LeaseTokenIgnored'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: A page of revisions.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RevisionPage'}
              example:
                items:
                  - {version: 7, etag: '"7.k3x9q2ab"', action: updated, modified_by: clerk-b, modified_at: '2027-01-02T10:00:00Z', paths: [/note]}
                next_cursor: null
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers/{id}/revisions/{version}:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
      - $ref: '#/components/parameters/Version'
    get:
      operationId: getCustomerRevision
      tags: [History]
      summary: Read a customer as it was
      description: |
        The whole customer at that version, with the ETag that it had then. The version that deleted
        it is 410.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/LeaseTokenIgnored'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: The customer.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Customer'}
              examples:
                customer: {$ref: '#/components/examples/Customer'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers/{id}/revisions/{version}/revert:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
      - $ref: '#/components/parameters/Version'
    post:
      operationId: revertCustomerRevision
      tags: [History]
      summary: Undo one revision of a customer
      description: |
        Undoes that one revision as a new version, and keeps later edits. It is a merge: if a later
        edit collides, nothing is written and the answer is 409 `merge_conflict`. Let a person choose,
        then resend with `resolutions`, in which `yours` undoes and `theirs` keeps the later edit.

        The customer's creation is never undone (409, with the rule `not_revertible`).
      parameters:
        - $ref: '#/components/parameters/IfMatch'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Revert'}
            example: {dry_run: true}
      responses:
        '200':
          description: The whole customer after the write. A write that changes nothing keeps the ETag.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Customer'}
              examples:
                customer: {$ref: '#/components/examples/Customer'}
        '204':
          description: 'The same, under `Prefer: return=minimal`.'
          x-minimal: true
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers/{id}/erasure:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
    post:
      operationId: eraseCustomer
      tags: [History]
      summary: Erase a customer's personal data
      description: |
        For admins. Makes a new version without personal data, and removes that data from every
        revision: the name, which becomes `erased`, the email, the addresses and the metadata. It also
        erases the customer's orders, deleted ones too, and the revisions in which any other order
        named the customer. A lease on one of the customer's orders is 423. Amounts, versions and
        actors stay.

        It needs `If-Match`, unless the customer is deleted. It cannot be undone: a merge from an earlier
        version that would bring personal data in is 409, with the rule `erased`.
      parameters:
        - $ref: '#/components/parameters/IfMatchOptional'
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      responses:
        '200':
          description: The whole customer, without personal data.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Customer'}
              examples:
                customer: {$ref: '#/components/examples/Customer'}
        '204':
          description: |
            The customer is deleted, and its revisions now hold no personal data. Or it exists, and
            the request had `Prefer: return=minimal`.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTagIfAny'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers/{id}/leases:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
    get:
      operationId: listCustomerLeases
      tags: [Leases]
      summary: List the leases on a customer
      description: The live leases, without their tokens.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: A page of live leases.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/LeasePage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    post:
      operationId: acquireCustomerLease
      tags: [Leases]
      summary: Lease a customer
      description: |
        Takes the lease and then reads the customer, so the copy in the answer is current for as
        long as the lease lasts. A lease that stands in the way is 423, at once or after
        `wait_seconds`.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/LeaseRequest'}
            example: {mode: write, ttl_seconds: 300, group: tab-1}
      responses:
        '201':
          description: The lease, its token and the customer, whose ETag is in the header.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            ETag: {$ref: '#/components/headers/EntityTag'}
            Location: {$ref: '#/components/headers/Location'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/CustomerLease'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers/{id}/lease-events:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
    get:
      operationId: listCustomerLeaseEvents
      tags: [Leases]
      summary: List a customer's lease events
      description: The audit trail of every lease on it.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: A page of lease events.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/LeaseEventPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers/{id}/order-batches:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
    post:
      operationId: commitOrderBatch
      tags: [Batches and statements]
      summary: Write many of a customer's orders
      description: |
        Makes up to 10,000 writes to this customer's orders, all or nothing. It holds the
        customer's range lock, so a statement includes the whole batch or none of it. If the lock is
        not free within `wait_seconds`, the answer is 423 `busy`.
      parameters:
        - name: wait_seconds
          in: query
          description: The same as the member of the body.
          schema: {type: integer, minimum: 0, maximum: 10}
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Batch'}
            example:
              writes:
                - {method: POST, path: /orders, body: {currency: USD, customer_id: 3}}
      responses:
        '200':
          description: One result for each write, in order.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BatchOutcome'}
              example: {results: [{status: 201, id: 43, etag: '"1.w5n2c8rt"'}]}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /customers/{id}/statements:
    parameters:
      - $ref: '#/components/parameters/CustomerId'
    post:
      operationId: requestStatement
      tags: [Batches and statements]
      summary: Request a statement
      description: |
        A background worker sums the customer's confirmed, shipped and completed orders per
        currency. Poll `Location` until `state` is `done`.
      parameters:
        - $ref: '#/components/parameters/IfMatchCheck'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '202':
          description: The statement is queued.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            Location: {$ref: '#/components/headers/Location'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Statement'}
              example:
                id: 5
                customer_id: 3
                state: pending
                requested_by: clerk-a
                requested_at: '2027-01-02T10:00:00Z'
                completed_at: null
                order_count: 0
                totals: []
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /statements/{id}:
    parameters:
      - $ref: '#/components/parameters/StatementId'
    get:
      operationId: getStatement
      tags: [Batches and statements]
      summary: Read a statement
      description: Its figures are empty while `state` is `pending`.
      parameters:
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: The statement.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Statement'}
              example:
                id: 5
                customer_id: 3
                state: done
                requested_by: clerk-a
                requested_at: '2027-01-02T10:00:00Z'
                completed_at: '2027-01-02T10:00:01Z'
                order_count: 1
                totals: [{currency: USD, total: 3222, paid: 1000, balance: 2222}]
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /transactions:
    post:
      operationId: commitTransaction
      tags: [Transactions]
      summary: Commit a unit of work
      description: |
        All or nothing, up to 1,000 entries. Every read must still be current at commit. Writes to
        one aggregate all quote its starting ETag, make one version, and meet the money invariant
        once, at the end. A failure is the problem that the entry would have got alone, with
        `entry`, `index` and `path`. If the bodies in the answer would pass 16 MiB, only each
        aggregate's last write has `body`.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Transaction'}
            example:
              reads:
                - {path: /customers/3, etag: '"2.a81kq0cd"'}
              writes:
                - {method: PATCH, path: /orders/42, if_match: '"7.k3x9q2ab"', body: {tax_rate_ppm: 88750}}
      responses:
        '200':
          description: One result for each write, in order.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/TransactionOutcome'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /bulk:
    post:
      operationId: sendBulk
      tags: [Bulk]
      summary: Send many requests in one
      description: |
        Up to 1,000 independent entries. Each gets what it would have got alone, a problem included,
        and entries on one aggregate run in order. An entry is a GET of one order or customer, a
        create, a PUT, PATCH or DELETE, a write to a line, payment or shipment, a merge or a revert.
        Any other route is that entry's 404, a method that its path does not take is its 405, and a
        reader's write is its 403. A name given twice or invalid UTF-8 within an entry is its 400.

        An entry waits only about a quarter of a second for a database lock, and is then 423 `busy`,
        as are the writes to that aggregate that follow it. They have written nothing, so send them again alone.
        A long answer is sent as it is made. If it breaks off, any entry may have been applied.

        `On-Behalf-Of` and `Prefer` hold for every entry. `If-Match`, `If-None-Match`, `Lease-Token`
        and `Idempotency-Key` belong in the entries, and are 400 on the bulk itself. A bulk of the
        wrong shape is refused whole, and writes nothing.
      parameters:
        - $ref: '#/components/parameters/OnBehalfOf'
        - $ref: '#/components/parameters/Prefer'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Bulk'}
            example:
              requests:
                - {method: PATCH, path: /orders/42, if_match: '"7.k3x9q2ab"', body: {note: leave at door}}
                - {method: GET, path: /customers/3}
      responses:
        '200':
          description: One result for each entry, in order, whether it succeeded or not.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/BulkOutcome'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /leases:
    get:
      operationId: listLeases
      tags: [Leases]
      summary: List all leases
      description: The live leases on orders and customers, without their tokens.
      parameters:
        - name: holder
          in: query
          description: Only this actor's leases.
          schema: {type: string}
        - name: group
          in: query
          description: Only leases in this group.
          schema: {type: string}
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: A page of live leases.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/LeasePage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    delete:
      operationId: releaseLeaseGroup
      tags: [Leases]
      summary: Release a group of leases
      description: Ends all of the caller's leases in the group, if there are any.
      parameters:
        - name: group
          in: query
          required: true
          description: The group that was named when the leases were acquired.
          schema: {type: string, minLength: 1}
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '204':
          description: It is done.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /leases/{id}:
    parameters:
      - $ref: '#/components/parameters/LeaseId'
    delete:
      operationId: releaseLease
      tags: [Leases]
      summary: Release or break a lease
      description: |
        The holder needs no token, as after a page reload, and gets 204 even if the lease has
        already ended. A wrong token is 409 `lease_lost`. Only an admin can break someone else's
        lease.
      parameters:
        - $ref: '#/components/parameters/LeaseToken'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '204':
          description: It is done.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /leases/{id}/renew:
    parameters:
      - $ref: '#/components/parameters/LeaseId'
    post:
      operationId: renewLease
      tags: [Leases]
      summary: Renew a lease
      description: |
        Moves the expiry of a live lease. One that has expired, or was released or broken, is 409
        `lease_lost`.
      parameters:
        - $ref: '#/components/parameters/LeaseTokenRequired'
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/LeaseRenewal'}
            example: {ttl_seconds: 300}
      responses:
        '200':
          description: The lease, with its new expiry.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/HeldLease'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '428': {$ref: '#/components/responses/PreconditionRequired'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /changes:
    get:
      operationId: listChanges
      tags: [History]
      summary: Follow the change feed
      description: |
        Every committed change, those made in SQL too, and each aggregate's in version order. To
        start or recover, take `after=now`, list everything, then follow. A cursor that the database
        can no longer honour, as after a restore, is 410 `cursor_expired`.
      parameters:
        - name: after
          in: query
          description: A `next_cursor`, or `now`. Without it the feed starts at the beginning.
          schema: {type: string}
        - name: since
          in: query
          description: |
            Starts at this time, which is RFC 3339 or a date (midnight UTC). Continue with `after`
            alone, because the two together are 400.
          schema: {type: string}
        - name: include
          in: query
          description: With `document`, each item has the whole order or customer at its version.
          schema: {type: string, enum: [document]}
        - name: wait_seconds
          in: query
          description: How long to wait for a change if there is none yet.
          schema: {type: integer, minimum: 0, maximum: 30, default: 0}
        - name: order_id
          in: query
          description: Only this order's changes.
          schema: {type: integer, format: int64, minimum: 1}
        - name: customer_id
          in: query
          description: Only this customer's own changes, and not those of its orders. Not together with `order_id`.
          schema: {type: integer, format: int64, minimum: 1}
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: The changes after the cursor, which may be none.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/FeedPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '410': {$ref: '#/components/responses/Gone'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /webhooks:
    get:
      operationId: listWebhooks
      tags: [Webhooks]
      summary: List webhooks
      description: Each webhook's cursor, lag and last error, without its secret. For admins.
      parameters:
        - $ref: '#/components/parameters/Limit'
        - $ref: '#/components/parameters/Cursor'
        - $ref: '#/components/parameters/Sort'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: A page of webhooks.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WebhookPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    post:
      operationId: createWebhook
      tags: [Webhooks]
      summary: Create a webhook
      description: |
        Each page of the feed after the cursor is then POSTed to the URL as a `FeedPage`, signed as the
        Standard Webhooks specification says. Pages go in order and at least once, and a repeat has the
        same `webhook-id` and items. Any answer but 2xx is retried, and nothing is skipped. For admins.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/WebhookCreate'}
            example: {url: 'https://receiver.example/orderlock'}
      responses:
        '201':
          description: The webhook, with its `secret`. Only a repeat under the same `Idempotency-Key` shows that again.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
            Location: {$ref: '#/components/headers/Location'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Webhook'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '410': {$ref: '#/components/responses/Gone'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /webhooks/{id}:
    parameters:
      - name: id
        in: path
        required: true
        description: The webhook's id.
        schema: {type: integer, format: int64, minimum: 1}
    get:
      operationId: getWebhook
      tags: [Webhooks]
      summary: Read a webhook
      description: Its cursor, lag and last error, without its secret. For admins.
      parameters:
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: The webhook.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Webhook'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}
    delete:
      operationId: deleteWebhook
      tags: [Webhooks]
      summary: Delete a webhook
      description: No delivery begins afterwards. One that is under way may still arrive. For admins.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '204':
          description: It is done.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
            Idempotent-Replayed: {$ref: '#/components/headers/IdempotentReplayed'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '408': {$ref: '#/components/responses/RequestTimeout'}
        '409': {$ref: '#/components/responses/Refused'}
        '412': {$ref: '#/components/responses/PreconditionFailed'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '415': {$ref: '#/components/responses/UnsupportedMediaType'}
        '422': {$ref: '#/components/responses/Invalid'}
        '423': {$ref: '#/components/responses/Locked'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /sign-in:
    get:
      operationId: getSignIn
      tags: [Service]
      summary: Find out how to sign in
      description: What the console needs to sign a person in by authorization code with PKCE. It is empty unless that is configured.
      security: []
      responses:
        '200':
          description: The ways to sign in, besides an API key.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/SignIn'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '405': {$ref: '#/components/responses/MethodNotAllowed'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /me:
    get:
      operationId: getCaller
      tags: [Service]
      summary: Identify the caller
      description: The actor and role under which this request runs.
      parameters:
        - $ref: '#/components/parameters/OnBehalfOf'
      responses:
        '200':
          description: The caller.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
            Cache-Control: {$ref: '#/components/headers/CacheControl'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Caller'}
              example: {actor: clerk-a, role: writer}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthenticated'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /healthz:
    get:
      operationId: getHealth
      tags: [Service]
      summary: Check that the process is alive
      description: Does not depend on the database.
      security: []
      responses:
        '200':
          description: All is well.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Health'}
              example: {status: ok}
        '400': {$ref: '#/components/responses/BadRequest'}
        '405': {$ref: '#/components/responses/MethodNotAllowed'}
        '500': {$ref: '#/components/responses/Internal'}

  /readyz:
    get:
      operationId: getReadiness
      tags: [Service]
      summary: Check that the server can take requests
      description: Answers 503 while the database cannot be used.
      security: []
      responses:
        '200':
          description: All is well.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Health'}
              example: {status: ok}
        '400': {$ref: '#/components/responses/BadRequest'}
        '405': {$ref: '#/components/responses/MethodNotAllowed'}
        '500': {$ref: '#/components/responses/Internal'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /openapi.yaml:
    get:
      operationId: getSpec
      tags: [Service]
      summary: Read this document
      description: The OpenAPI document of the running server.
      security: []
      responses:
        '200':
          description: This document.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
          content:
            application/yaml:
              schema: {type: string}
        '400': {$ref: '#/components/responses/BadRequest'}
        '405': {$ref: '#/components/responses/MethodNotAllowed'}
        '500': {$ref: '#/components/responses/Internal'}

  /docs:
    get:
      operationId: getDocs
      tags: [Service]
      summary: Browse this document
      description: Interactive documentation that needs no other host.
      security: []
      responses:
        '200':
          description: A web page.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
          content:
            text/html:
              schema: {type: string}
        '400': {$ref: '#/components/responses/BadRequest'}
        '405': {$ref: '#/components/responses/MethodNotAllowed'}
        '500': {$ref: '#/components/responses/Internal'}

  /:
    get:
      operationId: getConsole
      tags: [Service]
      summary: Open the console
      description: A page for editing orders in a browser. It asks for a key, and calls this API.
      security: []
      responses:
        '200':
          description: A web page.
          headers:
            X-Request-Id: {$ref: '#/components/headers/RequestId'}
          content:
            text/html:
              schema: {type: string}
        '304': {description: The browser's copy is current.}
        '400': {$ref: '#/components/responses/BadRequest'}
        '405': {$ref: '#/components/responses/MethodNotAllowed'}
        '500': {$ref: '#/components/responses/Internal'}

components:
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: |
        A token from `orderlock keys create`. The key's name is the actor. Readers only read,
        and writers also write. Only admins break others' leases, undo a step of `status`, erase,
        and manage webhooks. Where sign-in is configured, a JWT of the issuer works too, with the role in its `scope` or `roles`.

  parameters:
    OrderId:
      name: id
      in: path
      required: true
      description: The order's id.
      schema: {type: integer, format: int64, minimum: 1}
      example: 42
    CustomerId:
      name: id
      in: path
      required: true
      description: The customer's id.
      schema: {type: integer, format: int64, minimum: 1}
      example: 3
    LeaseId:
      name: id
      in: path
      required: true
      description: The lease's id.
      schema: {type: integer, format: int64, minimum: 1}
      example: 17
    StatementId:
      name: id
      in: path
      required: true
      description: The statement's id.
      schema: {type: integer, format: int64, minimum: 1}
      example: 5
    LineId:
      name: line
      in: path
      required: true
      description: The line's id.
      schema: {type: string, format: uuid}
      example: 0b9c6f0e-5d1a-4c55-9f0b-3a7e1c2d4e61
    ShipmentId:
      name: shipment
      in: path
      required: true
      description: The shipment's id.
      schema: {type: string, format: uuid}
      example: 3e8d5a10-7c42-4b6f-a1d9-5f20c8b7e634
    AllowRefundDue:
      name: allow_refund_due
      in: query
      description: |
        Lets the write leave a negative balance, as an overpayment, a cut of a paid order or its
        cancellation does. The order is then `overpaid` until a refund settles it.
      schema: {type: boolean}
    Version:
      name: version
      in: path
      required: true
      description: A version of the aggregate.
      schema: {type: integer, format: int64, minimum: 1}
      example: 7
    Limit:
      name: limit
      in: query
      description: The most items to return. A page may hold fewer although more follow.
      schema: {type: integer, minimum: 1, maximum: 500, default: 100}
    Cursor:
      name: cursor
      in: query
      description: The `next_cursor` of the previous page.
      schema: {type: string}
    Sort:
      name: sort
      in: query
      description: The direction, by id or version, or by `order_by` where there is one.
      schema: {type: string, enum: [asc, desc], default: asc}
    # These two lists are strings, because swagger-typescript-api would repeat the parameter for an
    # array. sdk.overlay.yaml types them for the SDKs.
    StatusFilter:
      name: status
      in: query
      description: Only orders with one of these statuses, separated by commas.
      schema: {type: string, pattern: '^((draft|confirmed|shipped|completed|cancelled)(,|$))+$'}
    PaymentStatusFilter:
      name: payment_status
      in: query
      description: Only orders with one of these payment statuses, separated by commas.
      schema: {type: string, pattern: '^((unpaid|partial|paid|overpaid|refunded)(,|$))+$'}
    CustomerFilter:
      name: customer_id
      in: query
      description: Only this customer's orders.
      schema: {type: integer, format: int64, minimum: 1}
    ReferenceFilter:
      name: reference
      in: query
      description: Only the order with this reference.
      schema: {type: string}
    SkuFilter:
      name: sku
      in: query
      description: Only orders that have a line with this SKU.
      schema: {type: string}
    MetadataKeyFilter:
      name: metadata_key
      in: query
      description: Only orders whose metadata has `metadata_value` under this key. One without the other is 400.
      schema: {type: string}
    MetadataValueFilter:
      name: metadata_value
      in: query
      description: The value under `metadata_key`. It may be empty.
      allowEmptyValue: true
      schema: {type: string}
    PlacedFrom:
      name: placed_from
      in: query
      description: Only orders placed at or after this time, which is RFC 3339 or a date (midnight UTC).
      schema: {type: string}
    PlacedBefore:
      name: placed_before
      in: query
      description: Only orders placed before this time, which is RFC 3339 or a date (midnight UTC).
      schema: {type: string}
    ModifiedFrom:
      name: modified_from
      in: query
      description: Only orders last changed at or after this time, which is RFC 3339 or a date (midnight UTC).
      schema: {type: string}
    OrderSearch:
      name: q
      in: query
      description: |
        The start of the order's reference or email, or of its customer's name or email, in any
        letter case. `%` and `_` are plain characters.
      schema: {type: string}
    OrderBy:
      name: order_by
      in: query
      description: What the orders are sorted by. `sort` gives the direction.
      schema: {type: string, enum: [id, placed_at], default: id}
    IncludeFull:
      name: include
      in: query
      description: With `full`, each item is whole, as a GET of it would be.
      schema: {type: string, enum: [full]}
    IncludeChanges:
      name: include
      in: query
      description: With `changes`, each revision has the values before and after it.
      schema: {type: string, enum: [changes]}
    PathFilter:
      name: path
      in: query
      description: Only revisions that changed this path or one under it, such as `/note` or `/lines`.
      schema: {type: string}
    IfMatch:
      name: If-Match
      in: header
      required: true
      description: |
        The ETag of the version that was edited. A bare version such as `"7"` compares the version
        alone, and a list matches if any member does. `W/`, a `-gzip`, `-br` or `-zstd` suffix and
        lost quotes are forgiven. No value, or `*`, is 428, and a malformed one 400.
      schema: {type: string}
      example: '"7.k3x9q2ab"'
    IfMatchOptional:
      name: If-Match
      in: header
      description: The ETag that must be current. The operation says when it can be left out.
      schema: {type: string}
    IfMatchCheck:
      name: If-Match
      in: header
      description: |
        If given, it must be the aggregate's current ETag, or the answer is 412. A read of one
        revision compares it with that revision's tag.
      schema: {type: string}
    IfNoneMatch:
      name: If-None-Match
      in: header
      description: The ETag of a copy that you hold. If it is current, the answer is 304.
      schema: {type: string}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: |
        Makes the write safe to repeat for 24 hours. A repeat with the same API key, actor, method,
        path and body gets the first success again, even though its `If-Match` is now stale.
        The JSON may differ in spacing and member order, the key may stand in quotes, and the API
        key may have been rotated under the same name. Failures are not stored.
      schema: {type: string, minLength: 1, maxLength: 255}
    LeaseToken:
      name: Lease-Token
      in: header
      description: |
        The token of the caller's lease, if there is one. A write under a lease that has ended is
        409 `lease_lost`, even if nobody else holds one.
      schema: {type: string}
    LeaseTokenIgnored:
      name: Lease-Token
      in: header
      description: Accepted and ignored, because no lease hides revisions.
      schema: {type: string}
    LeaseTokenRequired:
      name: Lease-Token
      in: header
      required: true
      description: The lease's token.
      schema: {type: string}
    OnBehalfOf:
      name: On-Behalf-Of
      in: header
      description: |
        The user for whom a delegate key acts, who becomes the actor. From any other key it is 403.
        It may not begin with `sql:` in any letter case. It gets none of the leases or idempotency keys of another key with that name.
      schema: {type: string}
    Prefer:
      name: Prefer
      in: header
      description: |
        With `return=minimal` (RFC 7240), a successful write is answered without the aggregate. A 200
        becomes 204, a 201 has no body, and the results of a transaction or bulk have no `body`.
        Reads, problems and dry runs keep their bodies. Other preferences are ignored.
      schema: {type: string}

  headers:
    RequestId:
      description: Names the request in the server's log.
      required: true
      schema: {type: string}
    CacheControl:
      description: |
        `private, no-cache, no-transform`, or `no-store` on an error.
      required: true
      schema: {type: string}
    EntityTag:
      description: The aggregate's tag, for the next `If-Match`.
      required: true
      schema: {$ref: '#/components/schemas/ETag'}
    EntityTagIfAny:
      description: The aggregate's tag, unless it is deleted.
      schema: {$ref: '#/components/schemas/ETag'}
    PreferenceApplied:
      description: Is `return=minimal` if the request preferred that and the answer follows it.
      schema: {type: string}
    Location:
      description: The path of what was created.
      required: true
      schema: {type: string}
    IdempotentReplayed:
      description: Present if this is the stored answer to an earlier request with the same key.
      schema: {type: boolean}
    RetryAfter:
      description: Seconds to wait before trying again.
      required: true
      schema: {type: integer, minimum: 0}
    Allow:
      description: The methods that the path has.
      required: true
      schema: {type: string}
    AcceptPatch:
      description: The media types that a PATCH takes.
      required: true
      schema: {type: string}
    Authenticate:
      description: The `Bearer` challenge.
      required: true
      schema: {type: string}

  responses:
    HeadRefused:
      description: The refusal that a GET would get, without its body.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
    NotModified:
      description: The tag in `If-None-Match` is current.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
        ETag: {$ref: '#/components/headers/EntityTag'}
    BadRequest:
      description: |
        `malformed_request`: the JSON, a header or a query parameter cannot be read, the
        parameter is unknown, or `If-Match` was sent to a route that has no version.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:malformed_request
            title: Malformed request
            status: 400
            code: malformed_request
            detail: If-Match must be an ETag such as "7.k3x9q2ab", quotes included.
            request_id: 5f2c9a1e7b3d4c60
    Unauthenticated:
      description: |
        `unauthenticated`: the token is missing, unknown or revoked.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
        WWW-Authenticate: {$ref: '#/components/headers/Authenticate'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:unauthenticated
            title: Unauthenticated
            status: 401
            code: unauthenticated
            detail: Send an API key as a bearer token.
            request_id: 5f2c9a1e7b3d4c60
    Forbidden:
      description: |
        `forbidden`: the key's role does not allow this, or it may not send this `On-Behalf-Of`.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:forbidden
            title: Forbidden
            status: 403
            code: forbidden
            detail: This key may only read.
            request_id: 5f2c9a1e7b3d4c60
    NotFound:
      description: |
        `not_found`: there is no such thing, and there never was.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:not_found
            title: Not found
            status: 404
            code: not_found
            detail: There is no order 42.
            request_id: 5f2c9a1e7b3d4c60
    MethodNotAllowed:
      description: |
        `method_not_allowed`: every path answers so to a method that it does not have.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
        Allow: {$ref: '#/components/headers/Allow'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:method_not_allowed
            title: Method not allowed
            status: 405
            code: method_not_allowed
            detail: This path does not take POST.
            request_id: 5f2c9a1e7b3d4c60
    RequestTimeout:
      description: |
        `request_timeout`: the body did not arrive in time.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:request_timeout
            title: Request timeout
            status: 408
            code: request_timeout
            detail: The body did not arrive in time.
            request_id: 5f2c9a1e7b3d4c60
    Refused:
      description: |
        - `rule_violation`: a rule of status, money, shipping or history forbids the result. `rule` names it.
        - `duplicate`: a reference or an id is taken. For an order's reference, `id` is the other order's.
        - `merge_conflict`: the edits collide. The members are those of a 412.
        - `lease_lost`: the lease has expired, or was released or broken.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:rule_violation
            title: Rule violation
            status: 409
            code: rule_violation
            detail: An order needs a line before it can be confirmed.
            request_id: 5f2c9a1e7b3d4c60
            rule: needs_line
            order_status: confirmed
            currency: USD
    Gone:
      description: |
        - `deleted`: `modified_by` deleted it at `modified_at`.
        - `cursor_expired`: the feed cannot continue from this cursor.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:deleted
            title: Deleted
            status: 410
            code: deleted
            detail: Order 42 was deleted by clerk-b at 2027-01-02T10:00:00Z.
            request_id: 5f2c9a1e7b3d4c60
            modified_by: clerk-b
            modified_at: '2027-01-02T10:00:00Z'
    PreconditionFailed:
      description: |
        - `version_conflict`: someone else wrote first. The problem holds all that is needed to redo
        the edit, merge it, or let a person decide. For a tag that the history does not hold,
        `changes` and `conflicts` are empty and `mergeable` is false.
        - `serialization_failure`: the version is still current, but PostgreSQL kept aborting the
        transaction. Resend the request unchanged.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:version_conflict
            title: Version conflict
            status: 412
            code: version_conflict
            detail: Order 42 was changed by clerk-b at 2027-01-02T10:00:00Z. You edited version 7; it is now at version 9.
            request_id: 5f2c9a1e7b3d4c60
            modified_by: clerk-b
            modified_at: '2027-01-02T10:00:00Z'
            current_version: 9
            current_etag: '"9.p0d7m1zz"'
            current: {id: 42, version: 9, etag: '"9.p0d7m1zz"', reference: '', customer_id: null,
              status: draft, currency: USD, note: call first, metadata: {}, shipping_address: null,
              billing_address: null, lines: [], discount: 0, shipping: 0, tax_rate_ppm: 0, payments: [],
              placed_at: '2027-01-02T09:00:00Z', email: '', prices_include_tax: false,
              shipping_tax_rate_ppm: 0, tax_rounding: rate, rounding: 0, shipments: [], shipment_status: none,
              totals: {subtotal: 0, tax: 0, taxes: [], total: 0, credited: 0, paid: 0, balance: 0},
              payment_status: unpaid, created_by: clerk-a, created_at: '2027-01-02T09:00:00Z',
              modified_by: clerk-b, modified_at: '2027-01-02T10:00:00Z'}
            changes:
              - {path: /note, base: '', theirs: call first, modified_by: clerk-b, modified_at: '2027-01-02T10:00:00Z'}
            conflicts:
              - {path: /note, base: '', theirs: call first, yours: leave at door, modified_by: clerk-b, reason: both sides changed it}
            mergeable: false
    TooLarge:
      description: |
        `too_large`: the body is over 1 MiB, or 16 MiB for a transaction, batch or bulk.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:too_large
            title: Too large
            status: 413
            code: too_large
            detail: The body may be at most 1 MiB.
            request_id: 5f2c9a1e7b3d4c60
    UnsupportedMediaType:
      description: |
        `unsupported_media_type`: the body is not declared as JSON.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
        Accept-Patch: {$ref: '#/components/headers/AcceptPatch'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:unsupported_media_type
            title: Unsupported media type
            status: 415
            code: unsupported_media_type
            detail: Send the body as application/json.
            request_id: 5f2c9a1e7b3d4c60
    Invalid:
      description: |
        - `invalid`: `errors` lists every failed field rule, or a number in the query that is out of
        its range.
        - `idempotency_key_reused`: the key was used for a different request.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:invalid
            title: Invalid
            status: 422
            code: invalid
            detail: /currency must be an ISO 4217 code in capitals, such as USD.
            request_id: 5f2c9a1e7b3d4c60
            errors:
              - {path: /currency, message: 'must be an ISO 4217 code in capitals, such as USD'}
    Locked:
      description: |
        - `locked`: `holder` has a lease until `expires_at`.
        - `busy`: a bounded wait for a lock ran out.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
        Retry-After: {$ref: '#/components/headers/RetryAfter'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:locked
            title: Locked
            status: 423
            code: locked
            detail: Order 42 is leased by clerk-b until 2027-01-02T10:05:00Z.
            request_id: 5f2c9a1e7b3d4c60
            holder: clerk-b
            mode: write
            expires_at: '2027-01-02T10:05:00Z'
    PreconditionRequired:
      description: |
        `precondition_required`: the request names no version (`*` names none), or a renewal has no
        token.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:precondition_required
            title: Precondition required
            status: 428
            code: precondition_required
            detail: Read the order, and send its ETag in If-Match.
            request_id: 5f2c9a1e7b3d4c60
    Internal:
      description: |
        `internal`: a fault in the server, whose log has the cause under `request_id`.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:internal
            title: Internal
            status: 500
            code: internal
            detail: The server failed.
            request_id: 5f2c9a1e7b3d4c60
    Unavailable:
      description: |
        `unavailable`: the database cannot be used, or too many exports are running. A write may have
        committed all the same; a repeat under the same `Idempotency-Key` settles it.
      headers:
        X-Request-Id: {$ref: '#/components/headers/RequestId'}
        Cache-Control: {$ref: '#/components/headers/CacheControl'}
        Retry-After: {$ref: '#/components/headers/RetryAfter'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
          example:
            type: urn:orderlock:problem:unavailable
            title: Unavailable
            status: 503
            code: unavailable
            detail: The database is unavailable.
            request_id: 5f2c9a1e7b3d4c60

  schemas:
    ETag:
      description: A version and a random part, quotes included. Treat it as opaque.
      type: string
      pattern: '^"[0-9]+\.[0-9a-z]+"$'
      example: '"7.k3x9q2ab"'
    Kind:
      description: A kind of aggregate.
      type: string
      enum: [order, customer]
    OrderStatus:
      description: |
        It moves one step at a time from `draft` to `completed`, or to `cancelled` before shipping.
        Confirming needs a line, and completing a zero balance. Lines, prices and addresses freeze
        at shipping or cancelling.
      type: string
      enum: [draft, confirmed, shipped, completed, cancelled]
    PaymentStatus:
      description: |
        The first of these that holds: `overpaid` (the balance is below 0), `refunded` (there were
        charges, and all are refunded), `paid` (the balance is 0, and the order has lines and is not
        cancelled), `partial` (something is paid), `unpaid`.
      type: string
      enum: [unpaid, partial, paid, overpaid, refunded]
    ShipmentStatus:
      description: Whether nothing, something or all of every line has shipped.
      type: string
      enum: [none, partial, full]
    TaxRounding:
      description: |
        `rate`, the default, rounds the tax once for each rate, as EN 16931 does. `line` rounds the
        tax of each line, and of the shipping.
      type: string
      enum: [rate, line]
    PaymentKind:
      description: A `credit` lowers what is owed. A return is a credit and a refund.
      type: string
      enum: [charge, refund, credit]
    Metadata:
      description: The caller's own keys and values.
      type: object
      additionalProperties: {type: string}
    MetadataInput:
      description: |
        At most 100 keys, each of 1 to 100 characters. A `null` value removes its key. `[]`, as PHP
        writes an empty map, is read as `{}`.
      type: object
      nullable: true
      additionalProperties: {type: string, maxLength: 1000, nullable: true}
    Order:
      description: |
        An order with its lines, payments and shipments, which share its version. Money is in whole
        minor units.
      type: object
      additionalProperties: false
      required: [id, version, etag, reference, customer_id, status, currency, note, metadata,
        shipping_address, billing_address, lines, discount, shipping, tax_rate_ppm, payments,
        placed_at, email, prices_include_tax, shipping_tax_rate_ppm, tax_rounding, rounding, shipments,
        totals, payment_status, shipment_status, created_by, created_at, modified_by, modified_at]
      properties:
        id: {type: integer, format: int64}
        version: {type: integer, format: int64, description: Starts at 1 and rises with each change.}
        etag: {$ref: '#/components/schemas/ETag'}
        reference: {type: string, description: Unique unless empty.}
        customer_id: {type: integer, format: int64, nullable: true}
        placed_at: {type: string, format: date-time, description: When the order was placed.}
        email: {type: string, description: "The buyer's, for an order with no customer."}
        status: {$ref: '#/components/schemas/OrderStatus'}
        currency: {type: string, description: An ISO 4217 code.}
        note: {type: string}
        metadata: {$ref: '#/components/schemas/Metadata'}
        shipping_address: {$ref: '#/components/schemas/Address'}
        billing_address: {$ref: '#/components/schemas/Address'}
        lines: {type: array, items: {$ref: '#/components/schemas/Line'}}
        discount: {type: integer, format: int64}
        shipping: {type: integer, format: int64}
        tax_rate_ppm: {type: integer, format: int64, description: 'Parts per million: 88750 is 8.875%.'}
        shipping_tax_rate_ppm: {type: integer, format: int64, description: The tax on shipping.}
        prices_include_tax: {type: boolean, description: 'Whether prices, discounts and shipping are gross.'}
        tax_rounding: {$ref: '#/components/schemas/TaxRounding'}
        rounding: {type: integer, format: int64, description: A signed amount that is added to the total.}
        payments: {type: array, items: {$ref: '#/components/schemas/Payment'}}
        shipments: {type: array, items: {$ref: '#/components/schemas/Shipment'}}
        totals: {$ref: '#/components/schemas/Totals'}
        payment_status: {$ref: '#/components/schemas/PaymentStatus'}
        shipment_status: {$ref: '#/components/schemas/ShipmentStatus'}
        created_by: {type: string}
        created_at: {type: string, format: date-time}
        modified_by: {type: string, description: 'An actor, or `sql:ROLE` for a script.'}
        modified_via: {type: string, description: 'The delegate key that acted for `modified_by`.'}
        modified_at: {type: string, format: date-time}
    OrderSummary:
      description: |
        What a list shows of an order. The members from `note` on come only with `include=full`,
        which makes it a whole `Order`.
      type: object
      additionalProperties: false
      required: [id, version, etag, reference, customer_id, placed_at, email, status, currency, totals,
        payment_status, shipment_status, created_by, created_at, modified_by, modified_at]
      properties:
        id: {type: integer, format: int64}
        version: {type: integer, format: int64, description: Starts at 1 and rises with each change.}
        etag: {$ref: '#/components/schemas/ETag'}
        reference: {type: string}
        customer_id: {type: integer, format: int64, nullable: true}
        placed_at: {type: string, format: date-time, description: When the order was placed.}
        email: {type: string, description: "The buyer's, for an order with no customer."}
        status: {$ref: '#/components/schemas/OrderStatus'}
        currency: {type: string}
        totals: {$ref: '#/components/schemas/Totals'}
        payment_status: {$ref: '#/components/schemas/PaymentStatus'}
        shipment_status: {$ref: '#/components/schemas/ShipmentStatus'}
        created_by: {type: string}
        created_at: {type: string, format: date-time}
        modified_by: {type: string, description: 'An actor, or `sql:ROLE` for a script.'}
        modified_via: {type: string, description: 'The delegate key that acted for `modified_by`.'}
        modified_at: {type: string, format: date-time}
        note: {type: string}
        metadata: {$ref: '#/components/schemas/Metadata'}
        shipping_address: {$ref: '#/components/schemas/Address'}
        billing_address: {$ref: '#/components/schemas/Address'}
        lines: {type: array, items: {$ref: '#/components/schemas/Line'}}
        discount: {type: integer, format: int64}
        shipping: {type: integer, format: int64}
        tax_rate_ppm: {type: integer, format: int64, description: 'Parts per million: 88750 is 8.875%.'}
        shipping_tax_rate_ppm: {type: integer, format: int64, description: The tax on shipping.}
        prices_include_tax: {type: boolean, description: 'Whether prices, discounts and shipping are gross.'}
        tax_rounding: {$ref: '#/components/schemas/TaxRounding'}
        rounding: {type: integer, format: int64, description: A signed amount that is added to the total.}
        payments: {type: array, items: {$ref: '#/components/schemas/Payment'}}
        shipments: {type: array, items: {$ref: '#/components/schemas/Shipment'}}
    OrderPage:
      description: A page of orders.
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/OrderSummary'}}
        next_cursor: {type: string, nullable: true, description: Null on the last page.}
    OrderCreate:
      description: A new order.
      type: object
      additionalProperties: false
      required: [currency]
      properties:
        reference: {type: string, maxLength: 200, nullable: true, description: Unique unless empty.}
        customer_id:
          type: integer
          format: int64
          minimum: 1
          nullable: true
          description: An existing customer. Frozen with the lines, or by the first payment.
        placed_at: {type: string, format: date-time, description: 'With any offset. `created_at` unless given.'}
        email: {type: string, maxLength: 200, nullable: true, description: Never frozen.}
        status: {$ref: '#/components/schemas/OrderStatus'}
        currency:
          type: string
          pattern: '^[A-Z]{3}$'
          description: An ISO 4217 code. Frozen with the lines, or by the first payment.
        note: {type: string, maxLength: 10000, nullable: true}
        metadata: {$ref: '#/components/schemas/MetadataInput'}
        shipping_address: {$ref: '#/components/schemas/AddressInput'}
        billing_address: {$ref: '#/components/schemas/AddressInput'}
        lines: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/LineCreate'}}
        discount:
          type: integer
          format: int64
          minimum: 0
          maximum: 9007199254740991
          nullable: true
          description: At most the subtotal.
        shipping: {type: integer, format: int64, minimum: 0, maximum: 9007199254740991, nullable: true}
        tax_rate_ppm:
          type: integer
          format: int64
          minimum: 0
          maximum: 1000000
          nullable: true
          description: Never copied from the customer's.
        shipping_tax_rate_ppm: {type: integer, format: int64, minimum: 0, maximum: 1000000, nullable: true}
        prices_include_tax: {type: boolean, nullable: true, description: 'Whether prices, discounts and shipping are gross.'}
        tax_rounding: {$ref: '#/components/schemas/TaxRounding'}
        rounding:
          type: integer
          format: int64
          minimum: -9007199254740991
          maximum: 9007199254740991
          nullable: true
          description: Added to the total, as for cash rounding.
        payments: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/PaymentCreate'}}
        shipments:
          type: array
          maxItems: 1000
          items: {$ref: '#/components/schemas/ShipmentCreate'}
          description: Their items name lines by `id`, so give those lines one.
        totals: {$ref: '#/components/schemas/StatedTotals'}
    OrderReplace:
      description: The whole of an order. The body of a GET fits.
      type: object
      additionalProperties: false
      required: [currency, lines]
      properties:
        reference: {type: string, maxLength: 200, nullable: true, description: Unique unless empty.}
        customer_id:
          type: integer
          format: int64
          minimum: 1
          nullable: true
          description: An existing customer. Frozen with the lines, or by the first payment.
        placed_at: {type: string, format: date-time, description: With any offset. Kept unless given.}
        email: {type: string, maxLength: 200, nullable: true, description: Never frozen.}
        status: {$ref: '#/components/schemas/OrderStatus'}
        currency:
          type: string
          pattern: '^[A-Z]{3}$'
          description: An ISO 4217 code. Frozen with the lines, or by the first payment.
        note: {type: string, maxLength: 10000, nullable: true}
        metadata: {$ref: '#/components/schemas/MetadataInput'}
        shipping_address: {$ref: '#/components/schemas/AddressInput'}
        billing_address: {$ref: '#/components/schemas/AddressInput'}
        lines: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/LineCreate'}}
        discount:
          type: integer
          format: int64
          minimum: 0
          maximum: 9007199254740991
          nullable: true
          description: At most the subtotal.
        shipping: {type: integer, format: int64, minimum: 0, maximum: 9007199254740991, nullable: true}
        tax_rate_ppm:
          type: integer
          format: int64
          minimum: 0
          maximum: 1000000
          nullable: true
          description: Never copied from the customer's.
        shipping_tax_rate_ppm: {type: integer, format: int64, minimum: 0, maximum: 1000000, nullable: true}
        prices_include_tax: {type: boolean, nullable: true, description: 'Whether prices, discounts and shipping are gross.'}
        tax_rounding: {$ref: '#/components/schemas/TaxRounding'}
        rounding:
          type: integer
          format: int64
          minimum: -9007199254740991
          maximum: 9007199254740991
          nullable: true
          description: Added to the total, as for cash rounding.
        payments:
          type: array
          items: {$ref: '#/components/schemas/Payment'}
          description: If given, they must be unchanged.
        shipments:
          type: array
          items: {$ref: '#/components/schemas/Shipment'}
          description: If given, they must be unchanged.
        totals: {$ref: '#/components/schemas/Totals'}
        payment_status: {$ref: '#/components/schemas/PaymentStatus'}
        shipment_status: {$ref: '#/components/schemas/ShipmentStatus'}
        id: {type: integer, format: int64, description: Cannot change.}
        version: {type: integer, format: int64, description: 'If given, it must be current.'}
        etag: {type: string, description: 'If given, it must be current.'}
        created_by: {type: string, description: Ignored.}
        created_at: {type: string, format: date-time, description: Ignored.}
        modified_by: {type: string, description: Ignored.}
        modified_via: {type: string, description: Ignored.}
        modified_at: {type: string, format: date-time, description: Ignored.}
    OrderPatch:
      description: |
        The members of an order to change. `metadata` and the addresses are patched member by
        member.
      type: object
      additionalProperties: false
      properties:
        reference: {type: string, maxLength: 200, nullable: true, description: Unique unless empty.}
        customer_id:
          type: integer
          format: int64
          minimum: 1
          nullable: true
          description: An existing customer. Frozen with the lines, or by the first payment.
        placed_at: {type: string, format: date-time, description: With any offset.}
        email: {type: string, maxLength: 200, nullable: true, description: Never frozen.}
        status: {$ref: '#/components/schemas/OrderStatus'}
        currency:
          type: string
          pattern: '^[A-Z]{3}$'
          description: An ISO 4217 code. Frozen with the lines, or by the first payment.
        note: {type: string, maxLength: 10000, nullable: true}
        metadata: {$ref: '#/components/schemas/MetadataInput'}
        shipping_address: {$ref: '#/components/schemas/AddressInput'}
        billing_address: {$ref: '#/components/schemas/AddressInput'}
        lines: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/LineCreate'}}
        discount:
          type: integer
          format: int64
          minimum: 0
          maximum: 9007199254740991
          nullable: true
          description: At most the subtotal.
        shipping: {type: integer, format: int64, minimum: 0, maximum: 9007199254740991, nullable: true}
        tax_rate_ppm:
          type: integer
          format: int64
          minimum: 0
          maximum: 1000000
          nullable: true
          description: Never copied from the customer's.
        shipping_tax_rate_ppm: {type: integer, format: int64, minimum: 0, maximum: 1000000, nullable: true}
        prices_include_tax: {type: boolean, nullable: true, description: 'Whether prices, discounts and shipping are gross.'}
        tax_rounding: {$ref: '#/components/schemas/TaxRounding'}
        rounding:
          type: integer
          format: int64
          minimum: -9007199254740991
          maximum: 9007199254740991
          nullable: true
          description: Added to the total, as for cash rounding.
        version: {type: integer, format: int64, description: 'If given, it must be current.'}
        etag: {type: string, description: 'If given, it must be current.'}
    Address:
      description: A postal address, or null. It merges as one value.
      type: object
      nullable: true
      additionalProperties: false
      required: [name, company, line1, line2, city, region, postal_code, country, phone]
      properties:
        name: {type: string}
        company: {type: string}
        line1: {type: string}
        line2: {type: string}
        city: {type: string}
        region: {type: string}
        postal_code: {type: string}
        country: {type: string}
        phone: {type: string}
    AddressInput:
      description: A postal address, or null for none.
      type: object
      nullable: true
      additionalProperties: false
      properties:
        name: {type: string, maxLength: 200, nullable: true}
        company: {type: string, maxLength: 200, nullable: true}
        line1: {type: string, maxLength: 200, nullable: true}
        line2: {type: string, maxLength: 200, nullable: true}
        city: {type: string, maxLength: 200, nullable: true}
        region: {type: string, maxLength: 200, nullable: true}
        postal_code: {type: string, maxLength: 200, nullable: true}
        country:
          type: string
          pattern: '^([A-Z]{2})?$'
          nullable: true
          description: A new value is empty or an ISO 3166-1 alpha-2 code.
        phone: {type: string, maxLength: 200, nullable: true}
    Quantity:
      description: |
        A number above 0 with up to 6 decimals. A whole one is at most 2^53-1, and one with a fraction
        is below 10^9, so a double holds each in its shortest form. An exponent, as in `1e-6`, is accepted.
      type: number
      format: double
      minimum: 0.000001
      maximum: 9007199254740991
    Line:
      description: A quantity of one product.
      type: object
      additionalProperties: false
      required: [id, sku, name, quantity, unit, unit_price, price_per, discount, tax_rate_ppm, metadata,
        total, shipped_quantity]
      properties:
        id: {type: string, format: uuid}
        sku: {type: string}
        name: {type: string}
        quantity: {type: number, format: double}
        unit: {type: string, description: 'What the quantity counts, such as `kg`.'}
        unit_price: {type: integer, format: int64, description: 'May be negative, as for a voucher.'}
        price_per: {type: integer, format: int64, description: How many units the price is for.}
        discount: {type: integer, format: int64, description: An amount off this line.}
        tax_rate_ppm: {type: integer, format: int64, nullable: true, description: Null for the order's rate.}
        metadata: {$ref: '#/components/schemas/Metadata'}
        total:
          type: integer
          format: int64
          description: Quantity x unit_price / price_per, rounded, less the discount. May be negative.
        shipped_quantity: {type: number, format: double, description: The sum over the order's shipments.}
    LineCreate:
      description: |
        A whole line. In a PUT, PATCH or merge, one without an `id` is the line of the edited version
        that the list does not name by id and that it equals; failing that, the next such line with
        its `sku`. Only then is it new.
      type: object
      additionalProperties: false
      required: [quantity, unit_price]
      properties:
        id: {type: string, format: uuid, description: The server gives a new line one if it is absent.}
        sku: {type: string, maxLength: 200, description: May be empty or absent if the line has a `name`.}
        name: {type: string, maxLength: 200, nullable: true}
        quantity: {$ref: '#/components/schemas/Quantity'}
        unit: {type: string, maxLength: 200, nullable: true}
        unit_price: {type: integer, format: int64, minimum: -9007199254740991, maximum: 9007199254740991}
        price_per:
          type: integer
          format: int64
          minimum: 1
          maximum: 9007199254740991
          nullable: true
          description: How many units the price is for. A new line has 1 unless given.
        discount:
          type: integer
          format: int64
          minimum: 0
          maximum: 9007199254740991
          nullable: true
          description: At most what the line is worth.
        tax_rate_ppm:
          type: integer
          format: int64
          minimum: 0
          maximum: 1000000
          nullable: true
          description: Null for the order's rate.
        metadata: {$ref: '#/components/schemas/MetadataInput'}
        total: {type: integer, format: int64, description: 'Checked when an order is created, and otherwise ignored.'}
        shipped_quantity: {type: number, format: double, description: Derived from the shipments.}
    LinePatch:
      description: The members of a line to change.
      type: object
      additionalProperties: false
      properties:
        sku: {type: string, maxLength: 200, description: May be empty if the line has a `name`.}
        name: {type: string, maxLength: 200, nullable: true}
        quantity: {$ref: '#/components/schemas/Quantity'}
        unit: {type: string, maxLength: 200, nullable: true}
        unit_price: {type: integer, format: int64, minimum: -9007199254740991, maximum: 9007199254740991}
        price_per:
          type: integer
          format: int64
          minimum: 1
          maximum: 9007199254740991
          nullable: true
          description: How many units the price is for. A new line has 1 unless given.
        discount:
          type: integer
          format: int64
          minimum: 0
          maximum: 9007199254740991
          nullable: true
          description: At most what the line is worth.
        tax_rate_ppm:
          type: integer
          format: int64
          minimum: 0
          maximum: 1000000
          nullable: true
          description: Null for the order's rate.
        metadata: {$ref: '#/components/schemas/MetadataInput'}
    Adjustment:
      description: A change of quantity.
      type: object
      additionalProperties: false
      required: [delta]
      properties:
        delta: {type: number, format: double, description: 'Up to 6 decimals. May be negative, but must leave more than 0.'}
    Payment:
      description: Money that moved, or a credit.
      type: object
      additionalProperties: false
      required: [id, kind, amount, method, reference, paid_at, created_by, created_at]
      properties:
        id: {type: string, format: uuid}
        kind: {$ref: '#/components/schemas/PaymentKind'}
        amount: {type: integer, format: int64}
        method: {type: string}
        reference: {type: string}
        paid_at: {type: string, format: date-time, description: When the money moved.}
        created_by: {type: string}
        created_at: {type: string, format: date-time}
    PaymentCreate:
      description: A new payment.
      type: object
      additionalProperties: false
      required: [kind, amount]
      properties:
        id: {type: string, format: uuid, description: The server draws one if it is absent.}
        kind: {$ref: '#/components/schemas/PaymentKind'}
        amount: {type: integer, format: int64, minimum: 1, maximum: 9007199254740991}
        method: {type: string, maxLength: 200, nullable: true}
        reference:
          type: string
          maxLength: 200
          nullable: true
          description: |
            Unless empty, unique per order and kind, so that a redelivered webhook cannot charge twice.
        paid_at: {type: string, format: date-time, description: 'With any offset. `created_at` unless given.'}
    Shipment:
      description: Goods that left together.
      type: object
      additionalProperties: false
      required: [id, carrier, tracking, shipped_at, items]
      properties:
        id: {type: string, format: uuid}
        carrier: {type: string}
        tracking: {type: string}
        shipped_at: {type: string, format: date-time}
        items: {type: array, items: {$ref: '#/components/schemas/ShipmentItem'}}
    ShipmentItem:
      description: How much of one line a shipment holds.
      type: object
      additionalProperties: false
      required: [line_id, quantity]
      properties:
        line_id: {type: string, format: uuid}
        quantity: {type: number, format: double, description: "Above 0, and written as a line's quantity is."}
    ShipmentCreate:
      description: A new shipment. An order has at most 1,000, with 10,000 items in all.
      type: object
      additionalProperties: false
      required: [items]
      properties:
        id: {type: string, format: uuid, description: The server gives it one if it is absent.}
        carrier: {type: string, maxLength: 200, nullable: true}
        tracking: {type: string, maxLength: 200, nullable: true}
        shipped_at: {type: string, format: date-time, description: With any offset. Now unless given.}
        items:
          type: array
          minItems: 1
          maxItems: 1000
          items: {$ref: '#/components/schemas/ShipmentItem'}
          description: Each line at most once.
    Totals:
      description: An order's derived amounts. They may be negative. A PUT or merge ignores them.
      type: object
      additionalProperties: false
      required: [subtotal, tax, taxes, total, credited, paid, balance]
      properties:
        subtotal: {type: integer, format: int64, description: The sum of the lines' totals.}
        tax: {type: integer, format: int64, description: The sum of the tax in `taxes`.}
        taxes:
          type: array
          items: {$ref: '#/components/schemas/Tax'}
          description: By rising rate, without those whose net and tax are both 0.
        total: {type: integer, format: int64, description: 'The net and tax in `taxes`, plus `rounding`.'}
        credited: {type: integer, format: int64, description: The sum of the credits.}
        paid: {type: integer, format: int64, description: Charges - refunds.}
        balance:
          type: integer
          format: int64
          description: Total - credited - paid. A cancelled order owes nothing.
    OrderPreview:
      description: The amounts that a new order would have.
      type: object
      additionalProperties: false
      required: [totals, line_totals]
      properties:
        totals: {$ref: '#/components/schemas/Totals'}
        line_totals:
          type: array
          items: {type: integer, format: int64}
          description: The `total` of each line, in the sequence of the request.
    Tax:
      description: The lines and shipping at one rate, after their share of the order's discount.
      type: object
      additionalProperties: false
      required: [rate_ppm, net, tax]
      properties:
        rate_ppm: {type: integer, format: int64}
        net: {type: integer, format: int64}
        tax: {type: integer, format: int64}
    StatedTotals:
      description: The totals that an importer expects. Each one that is given must equal the computed one.
      type: object
      additionalProperties: false
      properties:
        subtotal: {type: integer, format: int64}
        tax: {type: integer, format: int64}
        taxes: {type: array, items: {$ref: '#/components/schemas/Tax'}}
        total: {type: integer, format: int64}
        credited: {type: integer, format: int64}
        paid: {type: integer, format: int64}
        balance: {type: integer, format: int64}
    Customer:
      description: A customer with its addresses, which share its version.
      type: object
      additionalProperties: false
      required: [id, version, etag, name, email, tax_rate_ppm, metadata, addresses, created_by,
        created_at, modified_by, modified_at]
      properties:
        id: {type: integer, format: int64}
        version: {type: integer, format: int64, description: Starts at 1 and rises with each change.}
        etag: {$ref: '#/components/schemas/ETag'}
        name: {type: string}
        email: {type: string}
        tax_rate_ppm: {type: integer, format: int64}
        metadata: {$ref: '#/components/schemas/Metadata'}
        addresses: {type: array, items: {$ref: '#/components/schemas/CustomerAddress'}}
        created_by: {type: string}
        created_at: {type: string, format: date-time}
        modified_by: {type: string, description: 'An actor, or `sql:ROLE` for a script.'}
        modified_via: {type: string, description: 'The delegate key that acted for `modified_by`.'}
        modified_at: {type: string, format: date-time}
    CustomerSummary:
      description: |
        What a list shows of a customer. The members from `tax_rate_ppm` on come only with `include=full`,
        which makes it a whole `Customer`.
      type: object
      additionalProperties: false
      required: [id, version, etag, name, email, created_by, created_at, modified_by, modified_at]
      properties:
        id: {type: integer, format: int64}
        version: {type: integer, format: int64, description: Starts at 1 and rises with each change.}
        etag: {$ref: '#/components/schemas/ETag'}
        name: {type: string}
        email: {type: string}
        created_by: {type: string}
        created_at: {type: string, format: date-time}
        modified_by: {type: string, description: 'An actor, or `sql:ROLE` for a script.'}
        modified_via: {type: string, description: 'The delegate key that acted for `modified_by`.'}
        modified_at: {type: string, format: date-time}
        tax_rate_ppm: {type: integer, format: int64}
        metadata: {$ref: '#/components/schemas/Metadata'}
        addresses: {type: array, items: {$ref: '#/components/schemas/CustomerAddress'}}
    CustomerPage:
      description: A page of customers.
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/CustomerSummary'}}
        next_cursor: {type: string, nullable: true, description: Null on the last page.}
    CustomerCreate:
      description: A new customer.
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string, minLength: 1, maxLength: 200}
        email: {type: string, maxLength: 200, nullable: true}
        tax_rate_ppm: {type: integer, format: int64, minimum: 0, maximum: 1000000, nullable: true}
        metadata: {$ref: '#/components/schemas/MetadataInput'}
        addresses: {type: array, maxItems: 100, items: {$ref: '#/components/schemas/CustomerAddressInput'}}
    CustomerReplace:
      description: The whole of a customer. The body of a GET fits.
      type: object
      additionalProperties: false
      required: [name, addresses]
      properties:
        name: {type: string, minLength: 1, maxLength: 200}
        email: {type: string, maxLength: 200, nullable: true}
        tax_rate_ppm: {type: integer, format: int64, minimum: 0, maximum: 1000000, nullable: true}
        metadata: {$ref: '#/components/schemas/MetadataInput'}
        addresses: {type: array, maxItems: 100, items: {$ref: '#/components/schemas/CustomerAddressInput'}}
        id: {type: integer, format: int64, description: Cannot change.}
        version: {type: integer, format: int64, description: 'If given, it must be current.'}
        etag: {type: string, description: 'If given, it must be current.'}
        created_by: {type: string, description: Ignored.}
        created_at: {type: string, format: date-time, description: Ignored.}
        modified_by: {type: string, description: Ignored.}
        modified_via: {type: string, description: Ignored.}
        modified_at: {type: string, format: date-time, description: Ignored.}
    CustomerPatch:
      description: The members of a customer to change.
      type: object
      additionalProperties: false
      properties:
        name: {type: string, minLength: 1, maxLength: 200}
        email: {type: string, maxLength: 200, nullable: true}
        tax_rate_ppm: {type: integer, format: int64, minimum: 0, maximum: 1000000, nullable: true}
        metadata: {$ref: '#/components/schemas/MetadataInput'}
        addresses: {type: array, maxItems: 100, items: {$ref: '#/components/schemas/CustomerAddressInput'}}
        version: {type: integer, format: int64, description: 'If given, it must be current.'}
        etag: {type: string, description: 'If given, it must be current.'}
    CustomerAddress:
      description: One of a customer's addresses. It merges as one value.
      type: object
      additionalProperties: false
      required: [id, name, company, line1, line2, city, region, postal_code, country, phone]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        company: {type: string}
        line1: {type: string}
        line2: {type: string}
        city: {type: string}
        region: {type: string}
        postal_code: {type: string}
        country: {type: string}
        phone: {type: string}
    CustomerAddressInput:
      description: |
        A whole address. In a PUT, PATCH or merge, one without an `id` is the address of the edited
        version that the list does not name by id and that it equals. Otherwise it is new.
      type: object
      additionalProperties: false
      properties:
        id: {type: string, format: uuid, description: The server gives a new address one if it is absent.}
        name: {type: string, maxLength: 200, nullable: true}
        company: {type: string, maxLength: 200, nullable: true}
        line1: {type: string, maxLength: 200, nullable: true}
        line2: {type: string, maxLength: 200, nullable: true}
        city: {type: string, maxLength: 200, nullable: true}
        region: {type: string, maxLength: 200, nullable: true}
        postal_code: {type: string, maxLength: 200, nullable: true}
        country:
          type: string
          pattern: '^([A-Z]{2})?$'
          nullable: true
          description: A new value is empty or an ISO 3166-1 alpha-2 code.
        phone: {type: string, maxLength: 200, nullable: true}
    Aggregate:
      description: A whole order or customer, as it is now. The request's path says which.
      oneOf:
        - $ref: '#/components/schemas/Order'
        - $ref: '#/components/schemas/Customer'
    OrderMerge:
      description: An edit of an older version. Send either `patch` or `edited`.
      type: object
      additionalProperties: false
      required: [base_etag]
      properties:
        base_etag: {type: string, description: The ETag of the version that was edited.}
        patch: {$ref: '#/components/schemas/OrderPatch'}
        edited: {$ref: '#/components/schemas/OrderReplace'}
        resolutions: {$ref: '#/components/schemas/Resolutions'}
        dry_run:
          type: boolean
          description: Write nothing, and answer with the merged content under the current version and ETag.
    CustomerMerge:
      description: An edit of an older version. Send either `patch` or `edited`.
      type: object
      additionalProperties: false
      required: [base_etag]
      properties:
        base_etag: {type: string, description: The ETag of the version that was edited.}
        patch: {$ref: '#/components/schemas/CustomerPatch'}
        edited: {$ref: '#/components/schemas/CustomerReplace'}
        resolutions: {$ref: '#/components/schemas/Resolutions'}
        dry_run:
          type: boolean
          description: Write nothing, and answer with the merged content under the current version and ETag.
    Revert:
      description: How to undo a revision.
      type: object
      additionalProperties: false
      properties:
        resolutions: {$ref: '#/components/schemas/Resolutions'}
        dry_run:
          type: boolean
          description: Write nothing, and answer with the reverted content under the current version and ETag.
    Resolutions:
      description: |
        The side to keep at each conflicting path. It needs `If-Match` with the ETag on which the
        choice was made, so that a third editor's change is not overwritten unseen.
      type: object
      additionalProperties: {$ref: '#/components/schemas/Side'}
      example: {/note: yours}
    Side:
      description: Yours is the caller's edit, and theirs what is stored now.
      type: string
      enum: [yours, theirs]
    Action:
      description: What a revision did.
      type: string
      enum: [created, updated, deleted]
    ValuePath:
      description: |
        Names a value by a JSON pointer, with child rows by id: `/note`, `/metadata/KEY`,
        `/shipping_address`, `/lines/ID` (added or removed), `/lines/ID/quantity`,
        `/lines/ID/metadata/KEY`, `/lines/order` (their sequence), `/payments/ID`, `/shipments/ID`,
        `/addresses/ID`, `/addresses/order`.
      type: string
      example: /note
    Revision:
      description: One version of an aggregate.
      type: object
      additionalProperties: false
      required: [version, etag, action, modified_by, modified_at, paths]
      properties:
        version: {type: integer, format: int64}
        etag: {$ref: '#/components/schemas/ETag'}
        action: {$ref: '#/components/schemas/Action'}
        modified_by: {type: string, description: 'An actor, or `sql:ROLE` for a script.'}
        modified_via: {type: string, description: 'The delegate key that acted for `modified_by`.'}
        modified_at: {type: string, format: date-time}
        paths:
          type: array
          items: {$ref: '#/components/schemas/ValuePath'}
          description: What changed. Empty for `created` and `deleted`.
        changes:
          type: array
          items: {$ref: '#/components/schemas/RevisionChange'}
          description: Only with `include=changes`. Empty for `created` and `deleted`.
    RevisionChange:
      description: The value at one path before and after a revision.
      type: object
      additionalProperties: false
      required: [path, from, to]
      properties:
        path: {$ref: '#/components/schemas/ValuePath'}
        from: {$ref: '#/components/schemas/Value'}
        to: {$ref: '#/components/schemas/Value'}
    RevisionPage:
      description: A page of revisions.
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Revision'}}
        next_cursor: {type: string, nullable: true, description: Null on the last page.}
    FeedItem:
      description: One committed change.
      type: object
      additionalProperties: false
      required: [kind, id, version, etag, action, modified_by, modified_at, paths]
      properties:
        kind: {$ref: '#/components/schemas/Kind'}
        id: {type: integer, format: int64}
        version: {type: integer, format: int64}
        etag: {$ref: '#/components/schemas/ETag'}
        action: {$ref: '#/components/schemas/Action'}
        modified_by: {type: string, description: 'An actor, or `sql:ROLE` for a script.'}
        modified_via: {type: string, description: 'The delegate key that acted for `modified_by`.'}
        modified_at: {type: string, format: date-time}
        paths:
          type: array
          items: {$ref: '#/components/schemas/ValuePath'}
          description: What changed. Empty for `created` and `deleted`.
        document: {$ref: '#/components/schemas/FeedDocument'}
    FeedDocument:
      description: |
        Only with `include=document`: the whole order or customer at this version, as `kind` says.
        Null for a deletion.
      type: object
      nullable: true
      oneOf:
        - $ref: '#/components/schemas/Order'
        - $ref: '#/components/schemas/Customer'
    FeedPage:
      description: A stretch of the feed.
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/FeedItem'}}
        next_cursor: {type: string, description: 'The next `after`, even if there were no items.'}
    LeaseMode:
      description: |
        - `write`: others may read, but neither write nor lease.
        - `exclusive`: others may not even read it. Its revisions, lists and the feed stay readable.
        - `shared`: nobody may write, the holder included. Others may take `shared` too.
      type: string
      enum: [write, exclusive, shared]
    LeaseRequest:
      description: The lease that is wanted. The mode is `write` unless given.
      type: object
      additionalProperties: false
      properties:
        mode: {$ref: '#/components/schemas/LeaseMode'}
        ttl_seconds:
          type: integer
          minimum: 1
          maximum: 3600
          description: 300 unless given, on the database's clock.
        wait_seconds:
          type: integer
          minimum: 0
          maximum: 10
          description: How long to wait for other leases to end. 0 unless given.
        group:
          type: string
          maxLength: 200
          description: A name under which several leases can be released at once.
    LeaseRenewal:
      description: How long the lease should last from now.
      type: object
      additionalProperties: false
      properties:
        ttl_seconds: {type: integer, minimum: 1, maximum: 3600}
    Lease:
      description: A lock on a whole aggregate that outlasts a request.
      type: object
      additionalProperties: false
      required: [id, kind, resource_id, path, mode, holder, group, acquired_at, expires_at]
      properties:
        id:
          type: integer
          format: int64
          description: Rises with each lease, so it can serve as a fencing number.
        kind: {$ref: '#/components/schemas/Kind'}
        resource_id: {type: integer, format: int64}
        path: {type: string, example: /orders/42}
        mode: {$ref: '#/components/schemas/LeaseMode'}
        holder: {type: string}
        group: {type: string}
        acquired_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
    LeasePage:
      description: A page of leases.
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Lease'}}
        next_cursor: {type: string, nullable: true, description: Null on the last page.}
    HeldLease:
      description: A lease as its holder sees it.
      type: object
      additionalProperties: false
      required: [id, kind, resource_id, path, mode, holder, group, acquired_at, expires_at, token]
      properties:
        id:
          type: integer
          format: int64
          description: Rises with each lease, so it can serve as a fencing number.
        kind: {$ref: '#/components/schemas/Kind'}
        resource_id: {type: integer, format: int64}
        path: {type: string, example: /orders/42}
        mode: {$ref: '#/components/schemas/LeaseMode'}
        holder: {type: string}
        group: {type: string}
        acquired_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
        token: {type: string, description: 'For `Lease-Token`. It works only for the holder.'}
    OrderLease:
      description: A new lease, and the order as read after it was taken.
      type: object
      additionalProperties: false
      required: [id, kind, resource_id, path, mode, holder, group, acquired_at, expires_at, token,
        order]
      properties:
        id:
          type: integer
          format: int64
          description: Rises with each lease, so it can serve as a fencing number.
        kind: {$ref: '#/components/schemas/Kind'}
        resource_id: {type: integer, format: int64}
        path: {type: string, example: /orders/42}
        mode: {$ref: '#/components/schemas/LeaseMode'}
        holder: {type: string}
        group: {type: string}
        acquired_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
        token: {type: string, description: 'For `Lease-Token`. It works only for the holder.'}
        order: {$ref: '#/components/schemas/Order'}
    CustomerLease:
      description: A new lease, and the customer as read after it was taken.
      type: object
      additionalProperties: false
      required: [id, kind, resource_id, path, mode, holder, group, acquired_at, expires_at, token,
        customer]
      properties:
        id:
          type: integer
          format: int64
          description: Rises with each lease, so it can serve as a fencing number.
        kind: {$ref: '#/components/schemas/Kind'}
        resource_id: {type: integer, format: int64}
        path: {type: string, example: /orders/42}
        mode: {$ref: '#/components/schemas/LeaseMode'}
        holder: {type: string}
        group: {type: string}
        acquired_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
        token: {type: string, description: 'For `Lease-Token`. It works only for the holder.'}
        customer: {$ref: '#/components/schemas/Customer'}
    LeaseEvent:
      description: Something that happened to a lease.
      type: object
      additionalProperties: false
      required: [id, lease_id, action, mode, holder, actor, at]
      properties:
        id: {type: integer, format: int64}
        lease_id: {type: integer, format: int64}
        action: {type: string, enum: [acquired, renewed, released, expired, broken]}
        mode: {$ref: '#/components/schemas/LeaseMode'}
        holder: {type: string}
        actor: {type: string, description: Who did it.}
        at: {type: string, format: date-time}
    LeaseEventPage:
      description: A page of lease events.
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/LeaseEvent'}}
        next_cursor: {type: string, nullable: true, description: Null on the last page.}
    Transaction:
      description: Writes, and the reads on which they were decided.
      type: object
      additionalProperties: false
      required: [writes]
      properties:
        reads: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/TransactionRead'}}
        writes: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/TransactionWrite'}}
    TransactionRead:
      description: An aggregate that must still be at the version that was read.
      type: object
      additionalProperties: false
      required: [path, etag]
      properties:
        path: {type: string, example: /customers/3}
        etag: {type: string}
        lease_token: {type: string}
    TransactionWrite:
      description: A write, as it would be sent alone.
      type: object
      additionalProperties: false
      required: [method, path]
      properties:
        method: {type: string, enum: [POST, PUT, PATCH, DELETE]}
        path: {type: string, example: /orders/42}
        if_match: {type: string, description: The aggregate's ETag before the transaction.}
        lease_token: {type: string}
        allow_refund_due: {type: boolean, description: As the query parameter of a write to an order.}
        body: {$ref: '#/components/schemas/WriteBody'}
    # The bodies of the routes overlap, and ogen refuses a union that it cannot tell apart.
    # sdk.overlay.yaml lists them for the generators that can.
    WriteBody:
      description: The body that the write's route takes.
      type: object
      additionalProperties: true
    TransactionOutcome:
      description: The results of a transaction.
      type: object
      additionalProperties: false
      required: [results]
      properties:
        results: {type: array, items: {$ref: '#/components/schemas/TransactionResult'}}
    TransactionResult:
      description: |
        The result of one write. A deleted aggregate has no `etag` or `body`. If the bodies would
        pass 16 MiB, only each aggregate's last write has `body`. Under `Prefer: return=minimal` none has.
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {type: integer}
        etag: {$ref: '#/components/schemas/ETag'}
        location: {type: string, description: The path of what was created.}
        body: {$ref: '#/components/schemas/Aggregate'}
    Bulk:
      description: Requests that succeed or fail each by itself.
      type: object
      additionalProperties: false
      required: [requests]
      properties:
        requests: {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/BulkEntry'}}
    BulkEntry:
      description: A request, as it would be sent alone. Its headers are members.
      type: object
      additionalProperties: false
      required: [method, path]
      properties:
        method: {type: string, enum: [GET, POST, PUT, PATCH, DELETE]}
        path: {type: string, example: /orders/42}
        if_match: {type: string}
        if_none_match: {type: string}
        idempotency_key: {type: string, description: 'A key that was used alone is replayed here, and the other way round.'}
        lease_token: {type: string}
        allow_refund_due: {type: boolean, description: 'As the query parameter of a write to an order, which `path` may carry instead.'}
        body: {$ref: '#/components/schemas/BulkEntryBody'}
    # As with WriteBody, sdk.overlay.yaml lists the bodies.
    BulkEntryBody:
      description: The body that the entry's route takes.
      type: object
      additionalProperties: true
    BulkOutcome:
      description: The results of a bulk.
      type: object
      additionalProperties: false
      required: [results]
      properties:
        results: {type: array, items: {$ref: '#/components/schemas/BulkResult'}}
    BulkResult:
      description: What one entry would have got alone. A member with nothing to say is left out.
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {type: integer}
        etag: {$ref: '#/components/schemas/ETag'}
        location: {type: string, description: The path of what was created.}
        replayed: {type: boolean, description: True if this is the stored answer to an earlier request with the same key.}
        retry_after: {type: integer, minimum: 1, description: Seconds to wait before trying again.}
        body: {$ref: '#/components/schemas/BulkResultBody'}
    BulkResultBody:
      description: The whole order or customer, or a problem if `status` is 400 or more.
      oneOf:
        - $ref: '#/components/schemas/Order'
        - $ref: '#/components/schemas/Customer'
        - $ref: '#/components/schemas/Problem'
    Batch:
      description: Writes to one customer's orders.
      type: object
      additionalProperties: false
      required: [writes]
      properties:
        writes: {type: array, maxItems: 10000, items: {$ref: '#/components/schemas/TransactionWrite'}}
        wait_seconds:
          type: integer
          minimum: 0
          maximum: 10
          description: |
            How long to wait for the range lock: 10 unless given, and 0 tries once.
    BatchOutcome:
      description: The results of a batch.
      type: object
      additionalProperties: false
      required: [results]
      properties:
        results: {type: array, items: {$ref: '#/components/schemas/BatchResult'}}
    BatchResult:
      description: The result of one write. A deleted order has no `etag`.
      type: object
      additionalProperties: false
      required: [status, id]
      properties:
        status: {type: integer}
        id: {type: integer, format: int64}
        etag: {$ref: '#/components/schemas/ETag'}
    Statement:
      description: The sums of a customer's confirmed, shipped and completed orders.
      type: object
      additionalProperties: false
      required: [id, customer_id, state, requested_by, requested_at, completed_at, order_count,
        totals]
      properties:
        id: {type: integer, format: int64}
        customer_id: {type: integer, format: int64}
        state: {type: string, enum: [pending, done]}
        requested_by: {type: string}
        requested_at: {type: string, format: date-time}
        completed_at: {type: string, format: date-time, nullable: true, description: Null while pending.}
        order_count: {type: integer, format: int64}
        totals: {type: array, items: {$ref: '#/components/schemas/StatementTotal'}}
    StatementTotal:
      description: The sums in one currency. They may be negative.
      type: object
      additionalProperties: false
      required: [currency, total, paid, balance]
      properties:
        currency: {type: string}
        total: {type: integer, format: int64}
        paid: {type: integer, format: int64}
        balance: {type: integer, format: int64}
    Caller:
      description: Who is calling.
      type: object
      additionalProperties: false
      required: [actor, role]
      properties:
        actor: {type: string}
        role: {type: string, enum: [reader, writer, admin]}
        via: {type: string, description: 'The delegate key, under `On-Behalf-Of`, or `oidc` for a JWT.'}
    SignIn:
      description: The ways to sign in, besides an API key.
      type: object
      additionalProperties: false
      properties:
        oidc: {$ref: '#/components/schemas/OidcClient'}
    OidcClient:
      description: The console's public client at the OpenID Connect issuer.
      type: object
      additionalProperties: false
      required: [issuer, client_id, audience, scope, authorization_endpoint, token_endpoint]
      properties:
        issuer: {type: string}
        client_id: {type: string}
        audience: {type: string}
        scope: {type: string}
        authorization_endpoint: {type: string}
        token_endpoint: {type: string}
    WebhookCreate:
      description: Where to deliver, and from which change on.
      type: object
      additionalProperties: false
      required: [url]
      properties:
        url: {type: string, maxLength: 2000, description: An http or https URL.}
        after: {type: string, nullable: true, description: 'A `next_cursor` of the feed, `start`, or `now`, which is the default.'}
    Webhook:
      description: A consumer of the feed whose cursor the server keeps.
      type: object
      additionalProperties: false
      required: [id, url, created_by, created_at, cursor, lag_seconds, last_delivered_at, failures, last_error, last_error_at]
      properties:
        id: {type: integer, format: int64}
        secret: {type: string, description: The key of its signatures. It is only in the answer that creates it.}
        url: {type: string, description: A password in it is hidden.}
        created_by: {type: string}
        created_at: {type: string, format: date-time}
        cursor: {type: string, description: The receiver has accepted every change up to here.}
        lag_seconds: {type: number, format: double, description: 'The age of the oldest change that it has not accepted, or 0 if there is none.'}
        last_delivered_at: {type: string, format: date-time, nullable: true}
        failures: {type: integer, description: The attempts that have failed since the last delivery.}
        last_error: {type: string, nullable: true, description: Why the last attempt that failed did so. It stays after a delivery.}
        last_error_at: {type: string, format: date-time, nullable: true}
    WebhookPage:
      description: A page of webhooks.
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Webhook'}}
        next_cursor: {type: string, nullable: true, description: Null on the last page.}
    Health:
      description: A passed check.
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {type: string, enum: [ok]}
    Problem:
      description: |
        Why a request was refused (RFC 9457). Branch on `code`; the optional members belong to a few
        codes each.
      type: object
      additionalProperties: false
      required: [type, title, status, code, detail, request_id]
      properties:
        type: {type: string, pattern: '^urn:orderlock:problem:[a-z_]+$', description: 'The code, as a URN.'}
        title: {type: string}
        status: {type: integer}
        code: {$ref: '#/components/schemas/ProblemCode'}
        detail: {type: string, description: A sentence for a person. Its wording may change.}
        request_id: {type: string, description: 'The same as `X-Request-Id`.'}
        errors: {type: array, items: {$ref: '#/components/schemas/FieldError'}}
        modified_by: {type: string, description: Who last changed or deleted the aggregate.}
        modified_via: {type: string, description: 'The delegate key that acted for `modified_by`.'}
        modified_at: {type: string, format: date-time}
        current_version: {type: integer, format: int64}
        current_etag: {$ref: '#/components/schemas/ETag'}
        current: {$ref: '#/components/schemas/Aggregate'}
        changes: {type: array, items: {$ref: '#/components/schemas/Change'}}
        conflicts: {type: array, items: {$ref: '#/components/schemas/Conflict'}}
        mergeable: {type: boolean, description: Whether a merge of this edit would succeed now. Never for a payment or a deletion of the whole.}
        holder: {type: string, description: Who holds the lease that stands in the way.}
        mode: {$ref: '#/components/schemas/LeaseMode'}
        expires_at: {type: string, format: date-time}
        entry: {type: string, enum: [read, write], description: The list that holds the failed entry.}
        index: {type: integer, description: 'The entry''s place in that list, from 0.'}
        path: {type: string, description: The entry's path.}
        id: {type: integer, format: int64, description: The order that already has a `duplicate` reference.}
        rule:
          type: string
          description: |
            The stable name of the rule behind a `rule_violation`. More may be added. Each rule of an
            order comes with `currency`, and with these members:

            | Rule | Members |
            |---|---|
            | `status_step` | `order_status`, `requested_status` |
            | `frozen` | `member`, `order_status` |
            | `frozen_by_payment` | `member` |
            | `needs_line` | `order_status` |
            | `discount_above_subtotal` | `discount`, `subtotal` |
            | `line_discount_above_worth` | `line_id`, `discount`, `worth` |
            | `refund_above_paid` | `paid`, as it was before the write |
            | `refund_before_cancelling` | `paid` |
            | `negative_balance` | `balance`, `total`, `credited`, `paid` |
            | `balance_before_completing` | `balance` |
            | `credit_on_cancelled` | |
            | `not_deletable` | `order_status` |
            | `has_payments` | |
            | `has_shipments` | |
            | `shipment_needs_confirmed` | `order_status` |
            | `shipped_above_quantity` | `line_id`, `quantity`, `shipped_quantity` |

            The others are `customer_has_orders`, `too_many_webhooks`, `not_revertible` for undoing a payment or a
            creation, `erased` for a merge that would bring erased data back, and `database_rule`
            for a constraint or trigger in the database.
        currency: {type: string, description: The currency of the rule's amounts.}
        order_status: {$ref: '#/components/schemas/OrderStatus'}
        requested_status: {$ref: '#/components/schemas/OrderStatus'}
        member: {type: string, description: The path of the member that is frozen.}
        line_id: {type: string, format: uuid, description: The line that breaks the rule.}
        discount: {type: integer, format: int64, description: The order's or the line's discount.}
        worth: {type: integer, format: int64, description: What the line is worth before its discount.}
        subtotal: {type: integer, format: int64}
        total: {type: integer, format: int64}
        credited: {type: integer, format: int64}
        paid: {type: integer, format: int64}
        balance: {type: integer, format: int64}
        quantity: {type: number, format: double}
        shipped_quantity: {type: number, format: double}
    ProblemCode:
      description: The stable name of a problem.
      type: string
      enum: [malformed_request, unauthenticated, forbidden, not_found, method_not_allowed,
        request_timeout, deleted, cursor_expired, rule_violation, duplicate, merge_conflict,
        lease_lost, version_conflict, serialization_failure, too_large, unsupported_media_type,
        invalid, idempotency_key_reused, locked, busy, precondition_required, internal, unavailable]
    FieldError:
      description: One failed rule.
      type: object
      additionalProperties: false
      required: [path, message]
      properties:
        path: {type: string, description: A JSON pointer into the body.}
        message: {type: string}
    Change:
      description: A path that others have changed since the caller's version.
      type: object
      additionalProperties: false
      required: [path, base, theirs]
      properties:
        path: {$ref: '#/components/schemas/ValuePath'}
        base: {$ref: '#/components/schemas/Value'}
        theirs: {$ref: '#/components/schemas/Value'}
        modified_by: {type: string, description: Who last changed this path.}
        modified_at: {type: string, format: date-time}
    Conflict:
      description: A path of the caller's edit that a person must decide.
      type: object
      additionalProperties: false
      required: [path, base, theirs, yours]
      properties:
        path: {$ref: '#/components/schemas/ValuePath'}
        base: {$ref: '#/components/schemas/Value'}
        theirs: {$ref: '#/components/schemas/Value'}
        yours: {$ref: '#/components/schemas/Value'}
        modified_by: {type: string, description: Who last changed this path.}
        modified_at: {type: string, format: date-time}
        reason: {type: string, description: Why it does not merge.}
    Value:
      description: What stands at a path, or null where nothing does.
      x-go-type: any
      anyOf:
        - {type: string, nullable: true}
        - {type: number, format: double}
        - {type: boolean}
        - {type: object, additionalProperties: true}
        - {type: array, items: {type: string}}

  examples:
    Order:
      summary: A draft that is partly paid
      value:
        id: 42
        version: 7
        etag: '"7.k3x9q2ab"'
        reference: PO-1001
        customer_id: 3
        placed_at: '2027-01-02T09:00:00Z'
        email: ''
        status: draft
        currency: USD
        note: ''
        metadata: {channel: phone}
        shipping_address: {name: Example Ltd, company: '', line1: 1 Main St, line2: '', city: New York, region: NY, postal_code: '10001', country: US, phone: ''}
        billing_address: null
        lines:
          - {id: 0b9c6f0e-5d1a-4c55-9f0b-3a7e1c2d4e61, sku: A-1, name: Mug, quantity: 2, unit: '', unit_price: 1250,
            price_per: 1, discount: 0, tax_rate_ppm: null, metadata: {}, total: 2500, shipped_quantity: 0}
        discount: 0
        shipping: 500
        tax_rate_ppm: 88750
        shipping_tax_rate_ppm: 0
        prices_include_tax: false
        tax_rounding: rate
        rounding: 0
        payments:
          - id: 6a1f2b7c-8e34-4d09-b5c2-91d0e7f3a845
            kind: charge
            amount: 1000
            method: card
            reference: ch-5501
            paid_at: '2027-01-02T09:30:00Z'
            created_by: clerk-a
            created_at: '2027-01-02T09:30:00Z'
        shipments: []
        totals: {subtotal: 2500, tax: 222, total: 3222, credited: 0, paid: 1000, balance: 2222,
          taxes: [{rate_ppm: 0, net: 500, tax: 0}, {rate_ppm: 88750, net: 2500, tax: 222}]}
        payment_status: partial
        shipment_status: none
        created_by: clerk-a
        created_at: '2027-01-02T09:00:00Z'
        modified_by: clerk-b
        modified_at: '2027-01-02T10:00:00Z'
    Customer:
      summary: A customer with one address
      value:
        id: 3
        version: 2
        etag: '"2.a81kq0cd"'
        name: Example Ltd
        email: orders@example.com
        tax_rate_ppm: 88750
        metadata: {}
        addresses:
          - {id: c47d1e92-0a6b-4f38-8c15-7be2d9a04f36, name: '', company: '', line1: 1 Main St, line2: '', city: New York, region: NY, postal_code: '10001', country: US, phone: ''}
        created_by: clerk-a
        created_at: '2027-01-02T09:00:00Z'
        modified_by: clerk-b
        modified_at: '2027-01-02T10:00:00Z'
