# What a Kubernetes 1.34 API server makes of values under a CRD's schema. tests/cluster/custom.rs holds both patchlint
# and the server to it. `unjudged` values are accepted by the server, and get a note from patchlint.

# Formats
- schema: {type: string, format: byte}
  accepted: [YQ==, YWI=, YWJj]
  refused: ["", YQ, "a b=", YQ=a, "===="]
- schema: {type: string, format: date}
  accepted: ["2024-02-29"]
  refused: ["2023-02-29", "2024-2-9", "2024-02-29T00:00:00Z", ""]
- schema: {type: string, format: date-time}
  accepted: ["2024-02-29T10:00:00Z", "2024-02-29t10:00:00.123z", "2024-02-29T10:00:00+02:00", "2024-02-29T10:00:00,5Z"]
  refused: ["2024-02-29", "2024-02-29T10:00:00", "2024-02-29 10:00:00Z", "2024-02-29T24:00:00Z", "2024-02-29T10:00Z", ""]
- schema: {type: string, format: duration}
  accepted: [1h30m, "0", -1.5s, 3d, 2 weeks, 1hr, P1D, "in 5 minutes", .5s]
  refused: ["", "5", soon, 1y, h]
- schema: {type: string, format: uri}
  accepted: ["https://a.example/x y?z", /path, "mailto:a@b", "oci://a:5000/b", "http://", "a.example:80", "http://[::1]:80/", "http://a_b"]
  refused: ["", a.example/x, "http://a b/", "http://a:port", "http://a/%zz", "://a", "10.0.0.1:80", "http://a#b"]
- schema: {type: string, format: email}
  accepted: [a@b, a.b+c@d.example, "Ann <a@b.example>", é@b.example]
  refused: ["", ann, a@, "@b", a b@c, a@b@c, a..b@c]
- schema: {type: string, format: hostname}
  accepted: [a, localhost, a-b, a.example, A-1.b.Example, é.example, a-]
  refused: ["", a_b.example, -a.example, a..example, a.example., "*.example", "a.example:80", a b, my-host, a.b, a.example1, 10.0.0.1]
- schema: {type: string, format: ipv4}
  accepted: [10.0.0.1, 010.0.0.1, "::ffff:10.0.0.1"]
  refused: ["", 10.0.0.256, 10.0.0, "::1", 10.0.0.0/8]
- schema: {type: string, format: ipv6}
  accepted: ["::1", "2001:DB8::1", "::ffff:10.0.0.1"]
  refused: ["", 10.0.0.1, "1::2::3", "fe80::1%eth0"]
- schema: {type: string, format: cidr}
  accepted: [10.0.0.1/8, "::/0", 10.0.0.0/08]
  refused: [10.0.0.1, 10.0.0.0/33, "::/129", 10.0.0.0/]
- schema: {type: string, format: mac}
  accepted: ["00:1a:2B:3c:4d:5e", 00-1a-2b-3c-4d-5e, 001a.2b3c.4d5e]
  refused: ["00:1a:2b:3c:4d", "00:1a-2b:3c:4d:5e", 001a2b3c4d5e]
- schema: {type: string, format: uuid}
  accepted: [123e4567-e89b-12d3-a456-426614174000, 123E4567E89B12D3A456426614174000]
  refused: [123e4567-e89b-12d3-a456, 123e4567--e89b-12d3-a456-426614174000]
- schema: {type: string, format: uuid4}
  accepted: [123e4567-e89b-42d3-a456-426614174000]
  refused: [123e4567-e89b-12d3-a456-426614174000, 123e4567-e89b-42d3-c456-426614174000]
- {schema: {type: string, format: hexcolor}, accepted: ["#f80", FF8800], refused: ["#ff88", red]}
- {schema: {type: string, format: rgbcolor}, accepted: ["rgb(255, 0,1)"], refused: ["rgb(256,0,0)", "rgb(1,2)"]}
- {schema: {type: string, format: isbn}, accepted: [0-8044-2957-X, 978-0-306-40615-7], refused: [0-8044-2957-1, 978-0-306-40615-8]}
- {schema: {type: string, format: creditcard}, accepted: [4111 1111 1111 1111], refused: [4111 1111 1111 1112]}
- {schema: {type: string, format: ssn}, accepted: [123-45-6789, 123 45 6789], refused: ["123456789"]}
- {schema: {type: string, format: bsonobjectid}, accepted: [507f1f77bcf86cd799439011], refused: [507f]}
- {schema: {type: string, format: k8s-short-name}, accepted: [a-1, a.b, A]}
- {schema: {type: string, format: k8s-long-name}, accepted: [a.b, a_b]}
- {schema: {type: string, format: url}, accepted: [not one]}
- {schema: {type: string, format: int32}, accepted: [text]}
- {schema: {type: integer, format: int32}, accepted: [2147483647, 2147483648]}
- {schema: {type: integer, format: date}, accepted: [1]}
- {schema: {x-kubernetes-int-or-string: true, format: duration}, accepted: [1s, 1], refused: [soon]}

# Patterns
- {schema: {type: string, pattern: '^[\w-.]+$'}, accepted: [a-b.c], refused: [é, a b, "a\n"]}
- {schema: {type: string, pattern: '^\d\s\S\b$'}, accepted: ["1 a"], refused: ["٣ a", "1\u00a0a", "1 é"]}
- {schema: {type: string, pattern: '^{a}x{,2}\<\_y{2}$'}, accepted: ["{a}x{,2}<_yy"], refused: [axx]}
- {schema: {type: string, pattern: '^[][a&&b~~+--]+$'}, accepted: ["][&~,"], refused: [c]}
- {schema: {type: string, pattern: '^[[:alpha:]\d][^\W_]\Q.*\E\x41\101$'}, accepted: ["1b.*AA"], refused: ["1_.*AA", 1bxxAA]}
- {schema: {type: string, pattern: '(?i)^(?P<n>a|)\pL\p{^Greek}$'}, accepted: [Aéb, bb], refused: [abα]}
- {schema: {type: string, pattern: b}, accepted: [abc], refused: [""]}

# Numbers, choices and nulls
- {schema: {type: integer, multipleOf: 5}, accepted: [0, -10], refused: [7]}
- {schema: {type: number, multipleOf: 0.1}, accepted: [0.3], refused: [0.35]}
- {schema: {type: number, minimum: 1, exclusiveMinimum: true, maximum: 2}, accepted: [1.5, 2], refused: [1, 2.5]}
- {schema: {type: number, enum: [1, 2.5]}, accepted: [1, 2.5], refused: [2]}
- {schema: {type: array, items: {type: integer}, enum: [[1], [2, 3]]}, accepted: [[2, 3]], refused: [[3, 2]]}
- {schema: {type: string, maxLength: 2}, accepted: [éé], refused: [abc]}
- {schema: {type: array, items: {type: string}}, accepted: [null], refused: [[null]]}
- {schema: {type: array, items: {type: object}}, refused: [[null]]}
- {schema: {type: array, items: {x-kubernetes-int-or-string: true}}, accepted: [[1, a]], refused: [[null], [true]]}
- {schema: {type: array, items: {type: string, nullable: true, minLength: 1}}, accepted: [[null]]}
- {schema: {type: array, items: {type: string, nullable: true, enum: [a]}}, accepted: [[a]], refused: [[null]]}
- {schema: {type: array, items: {type: string, default: a}}, accepted: [[null]]}
- {schema: {type: array, items: {x-kubernetes-preserve-unknown-fields: true}}, accepted: [[null, {a: [null]}]]}
- {schema: {type: object, additionalProperties: {type: string}, minProperties: 1}, accepted: [{a: b, c: null}], refused: [{c: null}]}
- {schema: {type: object, required: [a], properties: {a: {type: string}}}, refused: [{a: null}]}
- {schema: {type: object, required: [a], properties: {a: {type: string, default: x}}}, accepted: [{a: null}, {}]}
- {schema: {type: object, required: [a], properties: {a: {type: string, nullable: true}}}, accepted: [{a: x}], refused: [{a: null}]}
- schema: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  accepted: [{apiVersion: v1, kind: Pod}]
  refused: [{kind: Pod}, {apiVersion: v1}]
- {schema: {type: array, x-kubernetes-list-type: set, items: {x-kubernetes-int-or-string: true}}, accepted: [[1, "1"]], refused: [[1, 1]]}
- schema:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [port, protocol]
    items:
      type: object
      required: [port]
      properties:
        port: {type: integer}
        protocol: {type: string, default: TCP}
        size: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}
  accepted: [[{port: 1}, {port: 1, protocol: UDP}]]
  refused: [[{port: 1}, {port: 1, protocol: TCP}]]
  accepted changes: [[[{port: 1, size: 5}, {port: 2, size: 1}], [{port: 2, size: 2}, {port: 3, size: 0}]]]
  refused changes: [[[{port: 1, size: 1}, {port: 2, size: 5}], [{port: 2, size: 2}]]]

# Alternatives
- schema: {type: object, properties: &two {a: {type: string}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]}
  accepted: [{a: x}, {b: x}]
  refused: [{}, {a: x, b: x}]
- schema: {type: object, properties: *two, not: {required: [a, b]}, anyOf: [{required: [a]}, {properties: {b: {enum: [x]}}}]}
  accepted: [{a: x}, {}, {b: x}]
  refused: [{b: z}, {a: x, b: x}]
- schema: {type: string, allOf: [{enum: [a, b]}, {enum: [b, c]}]}
  accepted: [b]
  refused: [a, c]
- schema: {type: string, oneOf: [{format: ipv4}, {format: ipv6}]}
  accepted: [10.0.0.1, "::1"]
  refused: [a]
- schema: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: '^\d+%$', minimum: 0}
  accepted: [5, 5%]
  refused: ["5", -1]
- schema: {type: object, properties: *two, oneOf: [{not: {anyOf: [{required: [a]}, {required: [b]}]}}, {required: [a]}, {required: [b]}]}
  accepted: [{}, {a: x}]
  refused: [{a: x, b: x}]

# CEL on strings
- {rule: size(self) == 2, accepted: [éé], refused: [é]}
- {rule: 'self.matches(r"^\w+$")', accepted: [a], refused: [é]}
- {rule: 'self.find("[0-9]+") == "12" && self.findAll("[0-9]+").size() == 2', accepted: [a12b3], refused: [a12, b]}
- {rule: 'self.split("/")[1].upperAscii() == "B"', accepted: [a/b], refused: [a/c, a]}
- {rule: 'self.split("").size() == 2 && self.split("b", 1).size() == 1', accepted: [ab], refused: [abc]}
- {rule: 'self.substring(1, 3).indexOf("c") == 1 && self.trim().replace("a", "").startsWith("b")', accepted: [abc], refused: [acb, a]}
- {rule: int(self) > 1, accepted: ["2", "+2"], refused: ["1", a]}
- {rule: duration(self) >= duration("1m"), accepted: [60s, 1.5h], refused: [59s, 1d, 5mx, 99999999999h]}
- {rule: 'timestamp(self).getHours() == 10', accepted: ["2024-01-01T10:00:00Z", "2024-01-01T12:00:00+02:00"], refused: ["2024-01-01T10:00:00+02:00"]}
- {rule: isURL(self), accepted: ["https://a", /a, "http://", "http://a:99999"], refused: [a, "http://a b"]}
- rule: 'url(self).getScheme() == "https" && url(self).getPort() == "443" && url(self).getHostname() == "A"'
  accepted: ["HTTPS://u@A:443/x#y"]
  refused: ["https://A", "https://a:443", A]
- {rule: 'isQuantity(self) && quantity(self).isLessThan(quantity("1Gi"))', accepted: [1G, 500m, "1e3"], refused: [1024Mi, 1GB, ""], unjudged: [1n]}
- {rule: 'quantity(self).add(1).asInteger() == 1025', accepted: [1Ki], refused: [1k, plenty]}
- {rule: 'isIP(self) && ip(self).family() == 4', accepted: [10.0.0.1], refused: ["::1", 010.0.0.1, "::ffff:10.0.0.1", a]}
- {rule: 'cidr("10.0.0.0/8").containsIP(self)', accepted: [10.1.1.1], refused: [11.0.0.1]}
- {rule: 'isCIDR(self) && cidr(self) == cidr(self).masked() && cidr(self).prefixLength() > 8', accepted: [10.1.0.0/16], refused: [10.1.0.1/16, 10.0.0.0/8, 10.0.0.1]}
- {rule: 'isSemver(self) && semver(self).isGreaterThan(semver("1.2.0"))', accepted: [1.10.0], refused: [1.2.0-rc.1, "1.2.0+b", v1.3.0, "1.3"]}
- {rule: '!isSemver(self)', accepted: [v1.3.0, "1.3"], refused: [1.3.0]}
- {rule: '!format.dns1123Label().validate(self).hasValue()', accepted: [a-1, 1a], refused: [A, a.b, ""]}
- {rule: '!format.dns1123Subdomain().validate(self).hasValue()', accepted: [a.b], unjudged: [aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.b], refused: [a..b]}
- {rule: '!format.dns1123LabelPrefix().validate(self).hasValue()', accepted: [a-], refused: [-a]}
- {rule: '!format.qualifiedName().validate(self).hasValue()', accepted: [a.b/C_d], refused: [a/b/c, A/b]}
- {rule: '!format.labelValue().validate(self).hasValue()', accepted: ["", A_b], refused: [a/b]}
- {rule: '!format.uuid().validate(self).hasValue()', unjudged: [123E4567E89B12D3A456426614174000], refused: [a]}
- {rule: '"%s".format([self]) == "a" || self == "b"', accepted: [b], unjudged: [a]}

# CEL on typed values
- {schema: {type: string, format: duration}, rule: self > duration("24h"), accepted: [2d], refused: [1440m]}
- {schema: {type: string, format: date}, rule: 'self > timestamp("2024-01-01T00:00:00Z")', accepted: ["2024-01-02"], refused: ["2024-01-01"]}
- {schema: {type: string, format: date-time}, rule: self.getHours() == 10, accepted: ["2024-01-01T10:00:00Z", "2024-01-01T12:00:00+02:00"], refused: ["2024-01-01T10:00:00+02:00"]}
- {schema: {type: string, format: byte}, rule: size(self) == 1, accepted: [YQ==], refused: [YWI=]}
- {schema: {type: number}, rule: self / 2.0 > 1 && self != 4.0, accepted: [3], refused: [2, 4]}
- {schema: {type: integer}, rule: '10 / self in [2, 5] && -self < 0.5', accepted: [5], refused: [0, 1]}
- {schema: {x-kubernetes-int-or-string: true}, rule: 'type(self) == string ? self == "all" : self > 0', accepted: [all, 1], refused: [a, 0]}
- schema: {type: object, properties: {a-b: &int {type: integer}, c.d/e: *int, f_g: *int, h__i: *int, namespace: *int, if: *int}}
  rule: self.a__dash__b + self.c__dot__d__slash__e + self.f_g + self.h__underscores__i + self.__namespace__ + self.__if__ == 6
  accepted: [{a-b: 1, c.d/e: 1, f_g: 1, h__i: 1, namespace: 1, if: 1}]
  refused: [{a-b: 2, c.d/e: 1, f_g: 1, h__i: 1, namespace: 1, if: 1}]
- schema: &nested {type: object, properties: {a: {type: object, properties: {b: *int}}, c: *int, namespace: *int}}
  rule: self.?a.b.orValue(self.c) == 1 && self.?a.?b.or(self.?c).hasValue()
  accepted: [{a: {b: 1}}, {c: 1}, {a: {}, c: 1}]
  refused: [{a: {b: 2}, c: 1}, {}]
- {schema: *nested, rule: self.a.b == 1 || self.namespace == 1, accepted: [{namespace: 1}, {a: {b: 1}}], refused: [{namespace: 2}]}
- {schema: *nested, rule: '"%d".format([self.c]) == "1" || self.a.b == 1', unjudged: [{c: 1}]}
- {schema: *nested, rule: '[?self.?c, ?self.?namespace].size() == 1', accepted: [{c: 1}], refused: [{}]}
- schema: &objects {type: array, maxItems: 9, items: {type: object, properties: {a: *int, b: *int}}}
  rule: self.exists(x, x.a == 1) && !self.all(x, x.b == 1)
  accepted: [[{}, {a: 1, b: 2}]]
  refused: [[{}, {a: 2, b: 2}], [{a: 1, b: 1}]]
- {schema: *objects, rule: 'self.all(x, self.exists_one(y, x == y))', accepted: [[{a: 1}, {b: 1}]], refused: [[{a: 1}, {a: 1}]]}
- {schema: *objects, rule: 'self.filter(x, has(x.a)).map(x, x.a).sum() == 3', accepted: [[{a: 1}, {}, {a: 2}]], refused: [[]]}
- {schema: *objects, rule: 'self.map(x, has(x.a), x.a).isSorted() && self[0] in self', accepted: [[{a: 1}, {}, {a: 2}]], refused: [[{a: 2}, {a: 1}], []]}
- {schema: *objects, rule: 'self.all(i, x, x.a == i)', accepted: [[{a: 0}, {a: 1}]], refused: [[{a: 1}]]}
- schema: {type: array, maxItems: 9, items: *int}
  rule: 'sets.contains([1, 2, 3], self) && self.max() > 1 && self.indexOf(1) < 1'
  accepted: [[1, 3]]
  refused: [[4], [1], [2, 1]]
- schema: {type: object, maxProperties: 9, additionalProperties: *int}
  rule: 'self.all(k, self[k] > 0) && !("x" in self) && self["a-b"] == 1 && self[?"c"].orValue(1) == 1 && self.exists(k, v, v == 1)'
  accepted: [{a-b: 1}]
  refused: [{a-b: 1, x: 1}, {b: 1}, {a-b: 1, c: 2}, {a-b: 1, d: 0}]
- {schema: {type: array, x-kubernetes-list-type: set, items: *int}, rule: 'self == [1, 2]', accepted: [[1, 2]], refused: [[1, 3]], unjudged: [[2, 1]]}

# CEL on changes
- {schema: {type: array, items: *int}, rule: self == oldSelf, accepted: [[1]], refused changes: [[[1, 2], [2, 1]]]}
- {schema: {type: string, format: duration}, rule: self == oldSelf, accepted changes: [[60m, 1h]], refused changes: [[60m, 2h]]}
- {schema: *nested, rule: '!has(oldSelf.c) || has(self.c)', accepted changes: [[{}, {c: 1}]], refused changes: [[{c: 1}, {}]]}
- schema: {type: integer, x-kubernetes-validations: [{rule: 'self == oldSelf.optMap(old, old + 1).orValue(0)', optionalOldSelf: true}]}
  accepted: [0]
  refused: [1]
  accepted changes: [[0, 1]]
  refused changes: [[0, 2]]
- schema: {type: object, properties: {a: {type: integer, x-kubernetes-validations: [{rule: self > oldSelf}]}, b: *int}}
  accepted changes: [[{b: 1}, {a: 1}], [{a: 1}, {a: 2}]]
  refused changes: [[{a: 1}, {a: 1, b: 1}]]

# Ratcheting: the earlier values were stored under the `former` schema
- former: {type: object, properties: {a: *int, b: *int}}
  schema: {type: object, properties: {a: {type: integer, maximum: 1, x-kubernetes-validations: [{rule: self != 5}]}, b: *int}}
  accepted changes: [[{a: 5}, {a: 5, b: 1}]]
  refused changes: [[{a: 5}, {a: 4}]]
- former: {type: object, properties: {a: *int, b: *int}}
  schema: {type: object, required: [a], properties: {a: *int, b: *int}}
  refused changes: [[{b: 1}, {b: 2}]]
- former: {type: object, properties: {a: {type: array, items: *int}, b: *int}}
  schema: {type: object, properties: {a: {type: array, items: {type: integer, x-kubernetes-validations: [{rule: self < 5}]}}, b: *int}}
  accepted changes: [[{a: [5]}, {a: [5], b: 1}]]
  refused changes: [[{a: [5]}, {a: [5, 1]}]]
- former: {type: array, items: *int}
  schema: {type: array, items: *int, x-kubernetes-list-type: set}
  accepted changes: [[[1, 1], [1, 1, 2, 2]]]
  refused changes: [[[1], [1, 1]]]
