# The schema of a field, values that the server takes in it, and values that it refuses.
# tests/e2e holds each against a server.
- {schema: {type: string, enum: [a, b]}, takes: [a], refuses: [A, "", 1]}
- {schema: {type: string, pattern: '^[[:alpha:]]\d+$'}, takes: [a1], refuses: [a, "a1\n", "a١"]}
- {schema: {type: string, pattern: b}, takes: [abc], refuses: [a]}
- {schema: {type: string, minLength: 2, maxLength: 3}, takes: [ab, äöü], refuses: [a, abcd]}
- {schema: {type: integer, minimum: 1, maximum: 9, multipleOf: 3}, takes: [9], refuses: [0, 4, 12, 3.5]}
- {schema: {type: number, minimum: 0, exclusiveMinimum: true}, takes: [0.5, 1], refuses: [0, "1"]}
- {schema: {x-kubernetes-int-or-string: true, pattern: '^\d+%$'}, takes: [5, 5%], refuses: [a, true]}
- {schema: {type: string, format: byte}, takes: [YQ==], refuses: [<ca>, YQ]}
- {schema: {type: string, format: date-time}, takes: ["2030-01-31T12:00:00+01:00"], refuses: ["2030-01-31"]}
- {schema: {type: string, format: date}, takes: ["2030-01-31"], refuses: ["31.01.2030"]}
- {schema: {type: string, format: duration}, takes: [90s, 1 day, "0", 1.5h], refuses: ["90", soon]}
- {schema: {type: string, format: ipv4}, takes: [10.0.0.1, 010.0.0.1], refuses: [10.0.0.256, "::1"]}
- {schema: {type: string, format: cidr}, takes: [10.0.0.1/8], refuses: [10.0.0.1]}
- {schema: {type: string, format: uri}, takes: ["https://a/b", /a], refuses: [example.com]}
- {schema: {type: string, format: hostname}, takes: [example.com], refuses: ["https://a"]}
- {schema: {type: string, format: uuid}, takes: [123e4567-e89b-12d3-a456-426614174000], refuses: [a]}
- {schema: {type: string, format: email}, takes: [a@example.com], refuses: [a]}
- {schema: {type: string, format: novel}, takes: [a], refuses: []}
- {schema: {type: array, items: {type: string}, minItems: 1, maxItems: 2}, takes: [[a, a]], refuses: [[], [a, b, c], [null]]}
- {schema: {type: array, items: {type: string}, x-kubernetes-list-type: set}, takes: [[a, b]], refuses: [[a, a]]}
- schema:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [port, protocol]
    items: {type: object, required: [port], properties: {port: {type: integer}, protocol: {type: string, default: TCP}}}
  takes: [[{port: 1}, {port: 1, protocol: UDP}]]
  refuses: [[{port: 1}, {port: 1, protocol: TCP}], [{}]]
- schema: {type: object, required: [a, b], properties: {a: {type: string, default: x}, b: {type: string, nullable: true}}}
  takes: [{b: ""}, {a: null, b: null}]
  refuses: [{a: x}]
- schema: {type: object, maxProperties: 1, properties: {a: {type: string}}}
  takes: [{a: x, pruned: x}]
  refuses: []
- schema: {type: object, minProperties: 1, additionalProperties: {type: integer, minimum: 1}}
  takes: [{a: 1}]
  refuses: [{}, {a: 0}]
- schema:
    type: object
    properties: {a: {type: string}, b: {type: string}}
    oneOf: [{required: [a]}, {required: [b]}]
  takes: [{a: x}]
  refuses: [{}, {a: x, b: x}]
- {schema: {type: string, anyOf: [{format: ipv4}, {format: ipv6}]}, takes: ["::1"], refuses: [a]}
- {schema: {type: string, not: {enum: [a]}, allOf: [{maxLength: 1}]}, takes: [b], refuses: [a, bb]}
- schema:
    type: object
    properties: {low: {type: integer, default: 5}, high: {type: integer}}
    x-kubernetes-validations: [{rule: "!has(self.high) || self.low <= self.high"}, {rule: self.low == oldSelf.low}]
  takes: [{}, {high: 5}]
  refuses: [{high: 4}]
- schema:
    type: object
    properties: {namespace: {type: string}, x-y: {type: string}, inner: {type: object, default: {}, properties: {count: {type: number, default: 2}}}}
    x-kubernetes-validations: [{rule: "has(self.__namespace__) && has(self.x__dash__y) && self.inner.count > 1.5"}]
  takes: [{namespace: a, x-y: a}]
  refuses: [{namespace: a}, {namespace: a, x-y: a, inner: {count: 1}}]
- schema:
    type: array
    maxItems: 8
    items: {type: string, maxLength: 20}
    x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a.lowerAscii() == b.lowerAscii()))"}]
  takes: [[a, b]]
  refuses: [[a, A]]
- schema:
    type: object
    maxProperties: 8
    additionalProperties: {type: string, maxLength: 20}
    x-kubernetes-validations: [{rule: "self.all(key, self[key].split('/')[0].find('^[a-z]+') + '!' != 'x!')"}]
  takes: [{a: b/x}]
  refuses: [{a: x/b}]
- schema: {type: string, format: duration, x-kubernetes-validations: [{rule: "self >= duration('1m')"}]}
  takes: [90s]
  refuses: [30s]
- schema: {x-kubernetes-int-or-string: true, x-kubernetes-validations: [{rule: "type(self) == string ? self.endsWith('%') : self > 0"}]}
  takes: [1, 5%]
  refuses: [0, "5"]
- schema: {type: string, maxLength: 40, x-kubernetes-validations: [{rule: "!isIP(self) && self.matches('^[a-z0-9.]*$') && size(self.trim()) in [0, 1, 8]"}]}
  takes: [a, ""]
  refuses: [10.0.0.1, A, ab]
