overlay: 1.0.0
info:
  title: Types for the SDKs that not every generator can read
  version: 1.0.0
actions:
  - target: $.components.schemas.WriteBody.type
    remove: true
  - target: $.components.schemas.WriteBody.additionalProperties
    remove: true
  - target: $.components.schemas.WriteBody
    update:
      anyOf:
        - $ref: '#/components/schemas/OrderCreate'
        - $ref: '#/components/schemas/OrderReplace'
        - $ref: '#/components/schemas/OrderPatch'
        - $ref: '#/components/schemas/LineCreate'
        - $ref: '#/components/schemas/LinePatch'
        - $ref: '#/components/schemas/Adjustment'
        - $ref: '#/components/schemas/PaymentCreate'
        - $ref: '#/components/schemas/ShipmentCreate'
        - $ref: '#/components/schemas/CustomerCreate'
        - $ref: '#/components/schemas/CustomerReplace'
        - $ref: '#/components/schemas/CustomerPatch'
  - target: $.components.schemas.BulkEntryBody.type
    remove: true
  - target: $.components.schemas.BulkEntryBody.additionalProperties
    remove: true
  - target: $.components.schemas.BulkEntryBody
    update:
      anyOf:
        - $ref: '#/components/schemas/WriteBody'
        - $ref: '#/components/schemas/OrderMerge'
        - $ref: '#/components/schemas/CustomerMerge'
        - $ref: '#/components/schemas/Revert'
  # With these 204s, the type of every write's answer would include undefined, also for callers who send no Prefer.
  - target: $.paths.*.*.responses[?(@['x-minimal'] == true)]
    remove: true
  # The SDKs' generated clients also take a single status, which most callers pass.
  - target: $.components.parameters.StatusFilter.schema
    remove: true
  - target: $.components.parameters.StatusFilter
    update:
      explode: false
      schema:
        x-go-type: OrderStatus
        anyOf:
          - $ref: '#/components/schemas/OrderStatus'
          - {type: array, items: {$ref: '#/components/schemas/OrderStatus'}}
  - target: $.components.parameters.PaymentStatusFilter.schema
    remove: true
  - target: $.components.parameters.PaymentStatusFilter
    update:
      explode: false
      schema: {type: array, items: {$ref: '#/components/schemas/PaymentStatus'}}
