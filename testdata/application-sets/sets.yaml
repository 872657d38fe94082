# Sets over repository.txt. What Argo CD 3.4.3 makes of each is in recorded.json.
url: &url https://git.example.com/acme/platform.git
spec: &spec
  project: default
  source: {repoURL: "https://git.example.com/acme/other.git", path: app}
  destination: {name: in-cluster}
sets:
  list:
    generators:
    - list: {elements: [{a: one, values: {b: two}}, {a: "{{c}}", c: x}]}
    template:
      metadata: {name: '{{a}} {{ values.b }} {{ nope }} {{}} {{{a}}}'}
      spec: *spec
  list-number:
    generators:
    - list: {elements: [{a: 1}]}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  list-boolean:
    generators:
    - list: {elements: [{a: true}]}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  list-map:
    generators:
    - list: {elements: [{a: {b: c}}]}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  list-empty-element:
    generators:
    - list: {elements: [{}]}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  list-empty-element-go:
    goTemplate: true
    goTemplateOptions: [missingkey=error]
    generators:
    - list: {elements: [{}]}
    template:
      metadata: {name: '{{ .a }}'}
      spec: *spec
  list-empty:
    generators:
    - list: {elements: []}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  list-yaml:
    generators:
    - list: {elements: [{a: x}], elementsYaml: "[{a: z, num: 1, values: {b: c}}]"}
    template:
      metadata: {name: '{{a}} {{num}} {{values.b}}'}
      spec: *spec
  list-yaml-map:
    generators:
    - list: {elements: [], elementsYaml: "a: b"}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  unclosed-tag:
    generators:
    - list: {elements: [{a: x}]}
    template:
      metadata: {name: '{{a}} {{a'}
      spec: *spec
  lone-braces:
    generators:
    - list: {elements: [{a: x}]}
    template:
      metadata: {name: '{{a'}
      spec: *spec
  two-in-one-entry:
    generators:
    - {list: {elements: [{name: x}]}, clusters: {}}
    template:
      metadata: {name: '{{name}}'}
      spec: *spec
  directories:
    generators:
    - git: {repoURL: *url, revision: main, directories: [{path: apps/*}], values: {v: "<{{path.basename}}>"}}
    template:
      metadata: {name: '{{path}} {{path.basename}} {{path.basenameNormalized}} {{path[0]}} {{path[2]}} {{values.v}}'}
      spec: *spec
  directories-go:
    goTemplate: true
    generators:
    - git: {repoURL: *url, revision: main, directories: [{path: apps/*/*}], pathParamPrefix: p, values: {v: "{{ .p.path.path }}"}}
    template:
      metadata: {name: '{{ . }}'}
      spec: *spec
  directories-excluded:
    generators:
    - git: {repoURL: *url, revision: main, directories: [{path: apps/web/*, exclude: true}, {path: "*/*/*"}, {path: "apps/**"}, {path: apps/web, exclude: true}]}
    template:
      metadata: {name: '{{path}}'}
      spec: *spec
  directories-as-written:
    generators:
    - git: {repoURL: *url, revision: main, directories: [{path: ./apps/*}, {path: apps/web/}, {path: /apps}, {path: .}, {path: "apps/{web,x}"}, {path: "["}, {path: odd}]}
    template:
      metadata: {name: '{{path}}'}
      spec: *spec
  directories-prefixed:
    generators:
    - git: {repoURL: *url, revision: main, directories: [{path: "apps/[^M]e?"}], pathParamPrefix: p}
    template:
      metadata: {name: '{{p.path}} {{p.path[1]}} {{p.path.basename}} {{path}}'}
      spec: *spec
  git-without-patterns:
    generators:
    - git: {repoURL: *url, revision: main, values: {a: b}}
    template:
      metadata: {name: 'x'}
      spec: *spec
  files:
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: tenants/*/config.*}]}
    template:
      metadata: {name: '{{team}} {{size}} {{ratio}} {{live}} {{none}} {{owner.name}} {{ports.0}} {{ports.1.port}} {{path}} {{path.filename}} {{path[1]}}'}
      spec: *spec
  files-go:
    goTemplate: true
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: "tenants/**/config.*"}, {path: "*/deep/*", exclude: true}], values: {v: "{{ .team }}"}}
    template:
      metadata: {name: '{{ . }}'}
      spec: *spec
  files-at-root:
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: catalog.yaml}, {path: "**/catalog.yaml"}]}
    template:
      metadata: {name: '{{team}} {{path}} {{path.basename}} <{{path.basenameNormalized}}> {{path[0]}} {{path.filenameNormalized}}'}
      spec: *spec
  files-folder:
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: ./tenants/blue/}, {path: "tenants/r*d"}, {path: "tenants/[!b]?d/*"}], pathParamPrefix: p}
    template:
      metadata: {name: '{{team}} {{path}} {{p.path}}'}
      spec: *spec
  files-double-star:
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: "tenants/blue/**/config.*"}]}
    template:
      metadata: {name: '{{team}}'}
      spec: *spec
  files-empty:
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: odd/empty.yaml}]}
    template:
      metadata: {name: '{{path.filename}}'}
      spec: *spec
  files-scalar:
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: odd/scalar.yaml}]}
    template:
      metadata: {name: 'x'}
      spec: *spec
  files-broken:
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: odd/broken.txt}]}
    template:
      metadata: {name: 'x'}
      spec: *spec
  files-items:
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: odd/items.yaml}]}
    template:
      metadata: {name: 'x'}
      spec: *spec
  files-outside:
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: ../x}]}
    template:
      metadata: {name: 'x'}
      spec: *spec
  files-absolute:
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: /tenants/*}]}
    template:
      metadata: {name: 'x'}
      spec: *spec
  files-missing-key:
    goTemplate: true
    goTemplateOptions: [missingkey=error]
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: tenants/*.yaml}]}
    template:
      metadata: {name: '{{ .owner.name }}'}
      spec: *spec
  clusters:
    generators:
    - clusters: {values: {v: "{{name}}/{{values.w}}", w: x}}
    template:
      metadata: {name: '{{name}} {{nameNormalized}} {{server}} <{{project}}> {{metadata.labels.example.com/region}} {{metadata.annotations.owner}} {{values.v}}'}
      spec: *spec
  clusters-go:
    goTemplate: true
    generators:
    - clusters: {values: {v: "{{ .name }}"}}
    template:
      metadata: {name: '{{ . }}'}
      spec: *spec
  clusters-index:
    goTemplate: true
    generators:
    - clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}
    template:
      metadata: {name: '{{ .name }} <{{ index .metadata.labels "x" }}> {{ .metadata.labels.x }}'}
      spec: *spec
  clusters-zero:
    goTemplate: true
    goTemplateOptions: [missingkey=zero]
    generators:
    - clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}
    template:
      metadata: {name: '{{ .name }} <{{ .metadata.labels.x }}> {{ .x }}'}
      spec: *spec
  clusters-zero-chain:
    goTemplate: true
    goTemplateOptions: [missingkey=zero]
    generators:
    - clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}
    template:
      metadata: {name: '{{ .name }} {{ .x.z }}'}
      spec: *spec
  clusters-has-key:
    goTemplate: true
    generators:
    - clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}
    template:
      metadata: {name: '{{ .name }} {{ hasKey .metadata.labels "env" }}'}
      spec: *spec
  clusters-dig:
    goTemplate: true
    generators:
    - clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}
    template:
      metadata: {name: '{{ .name }} {{ dig "metadata" "labels" "env" "x" . }}'}
      spec: *spec
  clusters-expressions:
    generators:
    - clusters: {selector: {matchExpressions: [{key: env, operator: NotIn, values: [prod]}, {key: x, operator: DoesNotExist}]}}
    template:
      metadata: {name: '{{name}}'}
      spec: *spec
  clusters-bad-operator:
    generators:
    - clusters: {selector: {matchExpressions: [{key: env, operator: Equals, values: [prod]}]}}
    template:
      metadata: {name: '{{name}}'}
      spec: *spec
  clusters-bad-value:
    generators:
    - clusters: {selector: {matchLabels: {env: a/b}}}
    template:
      metadata: {name: '{{name}}'}
      spec: *spec
  clusters-flat:
    goTemplate: true
    generators:
    - clusters: {flatList: true, values: {v: "{{ .name }}"}, selector: {matchLabels: {env: prod}}}
    template:
      metadata: {name: '{{ range .clusters }}{{ .values.v }} {{ .server }}{{ end }}'}
      spec: *spec
  clusters-flat-none:
    goTemplate: true
    generators:
    - clusters: {flatList: true, selector: {matchLabels: {env: none}}}
    template:
      metadata: {name: '{{ len .clusters }}'}
      spec: *spec
  selector:
    goTemplate: true
    generators:
    - git: {repoURL: *url, revision: main, files: [{path: tenants/*}]}
      selector: {matchLabels: {owner.name: Ann, ports.0: "80", path.path: tenants/red}}
    template:
      metadata: {name: '{{ .team }}'}
      spec: *spec
  selector-segments:
    goTemplate: true
    generators:
    - git: {repoURL: *url, revision: main, directories: [{path: apps/*}]}
      selector: {matchLabels: {path.segments.0: apps}}
    template:
      metadata: {name: '{{ .path.path }}'}
      spec: *spec
  selector-labels:
    goTemplate: true
    generators:
    - clusters: {}
      selector: {matchExpressions: [{key: metadata.labels.env, operator: Exists}]}
    template:
      metadata: {name: '{{ .name }}'}
      spec: *spec
  selector-bad-key:
    generators:
    - git: {repoURL: *url, revision: main, directories: [{path: apps/*}]}
      selector: {matchLabels: {"path[0]": apps}}
    template:
      metadata: {name: '{{path}}'}
      spec: *spec
  matrix:
    generators:
    - matrix:
        generators:
        - clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}
        - git: {repoURL: *url, revision: main, directories: [{path: "apps/*/{{metadata.labels.env}}"}], values: {v: "{{name}} {{path[1]}}"}}
    template:
      metadata: {name: '{{name}} {{path}} {{values.v}}'}
      spec: *spec
  matrix-conflict:
    generators:
    - matrix:
        generators:
        - list: {elements: [{a: x}]}
        - list: {elements: [{a: z}]}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  matrix-agreement:
    generators:
    - matrix:
        generators:
        - list: {elements: [{a: x}]}
        - list: {elements: [{a: x, b: "{{a}}"}]}
    template:
      metadata: {name: '{{a}} {{b}}'}
      spec: *spec
  matrix-first-wins:
    goTemplate: true
    generators:
    - matrix:
        generators:
        - list: {elements: [{a: "", m: {p: 1}, l: [1], z: null, s: x, t: {u: v}}]}
        - list: {elements: [{a: z, m: {p: 2, q: 3}, l: [2, 3], z: 1, s: {u: v}, t: x, gone: null}]}
    template:
      metadata: {name: '{{ . }}'}
      spec: *spec
  matrix-two-paths:
    goTemplate: true
    generators:
    - matrix:
        generators:
        - git: {repoURL: *url, revision: main, directories: [{path: apps/web}]}
        - git: {repoURL: *url, revision: main, files: [{path: catalog.yaml}]}
    template:
      metadata: {name: '{{ .path }}'}
      spec: *spec
  matrix-elements-yaml:
    goTemplate: true
    generators:
    - matrix:
        generators:
        - git: {repoURL: *url, revision: main, files: [{path: catalog.yaml}]}
        - list: {elements: [], elementsYaml: "{{ .parts | toJson }}"}
    template:
      metadata: {name: '{{ .team }} {{ .part }} {{ .count }}'}
      spec: *spec
  matrix-values-first:
    goTemplate: true
    generators:
    - matrix:
        generators:
        - clusters: {values: {a: x}}
        - list: {elements: [{values: {b: z}}]}
    template:
      metadata: {name: '{{ .name }} {{ .values }}'}
      spec: *spec
  matrix-values-second:
    goTemplate: true
    generators:
    - matrix:
        generators:
        - list: {elements: [{values: {b: z}}]}
        - clusters: {values: {a: x}}
    template:
      metadata: {name: '{{ .name }} {{ .values }}'}
      spec: *spec
  matrix-cluster-selector:
    goTemplate: true
    generators:
    - matrix:
        generators:
        - list: {elements: [{e: prod}]}
        - clusters: {selector: {matchLabels: {env: "{{ .e }}"}}, values: {v: "{{ .e }} {{ .name }}"}}
    template:
      metadata: {name: '{{ .values.v }}'}
      spec: *spec
  matrix-post-selector:
    generators:
    - matrix:
        generators:
        - list: {elements: [{e: x}]}
        - {list: {elements: [{a: x}]}, selector: {matchLabels: {a: "{{e}}"}}}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  matrix-one:
    generators:
    - matrix:
        generators:
        - list: {elements: [{a: x}]}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  matrix-three:
    generators:
    - matrix:
        generators:
        - list: {elements: [{a: x}]}
        - list: {elements: [{b: x}]}
        - list: {elements: [{c: x}]}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  matrix-child-of-two:
    generators:
    - matrix:
        generators:
        - list: {elements: [{a: x}]}
        - {list: {elements: [{b: x}]}, clusters: {}}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  matrix-nested:
    generators:
    - matrix:
        generators:
        - list: {elements: [{a: x}]}
        - matrix:
            generators:
            - {list: {elements: [{b: "{{a}}"}, {b: out}]}, selector: {matchLabels: {b: "{{a}}"}}}
            - list: {elements: [{c: "{{a}}{{b}}"}]}
    template:
      metadata: {name: '{{a}} {{b}} {{c}}'}
      spec: *spec
  matrix-nested-go:
    goTemplate: true
    generators:
    - matrix:
        generators:
        - list: {elements: [{a: x}]}
        - matrix:
            generators:
            - list: {elements: [{b: z}]}
            - list: {elements: [{c: "{{ .a }} {{ .b }}"}]}
    template:
      metadata: {name: '{{ .c }}'}
      spec: *spec
  matrix-too-deep:
    generators:
    - matrix:
        generators:
        - list: {elements: [{a: x}]}
        - matrix:
            generators:
            - list: {elements: [{b: z}]}
            - matrix:
                generators:
                - list: {elements: [{c: x}]}
                - list: {elements: [{d: x}]}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
  merge:
    generators:
    - merge:
        mergeKeys: [server]
        generators:
        - clusters: {values: {v: base}}
        - clusters: {selector: {matchLabels: {env: prod}}, values: {v: prod}}
        - list: {elements: [{server: "https://us.example.com", values.v: us}, {server: other}]}
    template:
      metadata: {name: '{{name}} {{values.v}}'}
      spec: *spec
  merge-go:
    goTemplate: true
    generators:
    - merge:
        mergeKeys: [k]
        generators:
        - list: {elements: [{k: 1, m: {p: 1, q: 2}, l: [1], s: x, z: 1, w: [1]}, {k: 2}]}
        - list: {elements: [{k: 1, m: {q: "", r: 3}, l: [], s: false, z: null, w: x}, {k: "2", s: x}]}
    template:
      metadata: {name: '{{ . }}'}
      spec: *spec
  merge-values-go:
    goTemplate: true
    generators:
    - merge:
        mergeKeys: [name]
        generators:
        - clusters: {values: {v: base}}
        - list: {elements: [{name: us-east, values: {v: us}}]}
    template:
      metadata: {name: '{{ .name }} {{ .values.v }}'}
      spec: *spec
  merge-dotted-key-go:
    goTemplate: true
    generators:
    - merge:
        mergeKeys: [path.basename]
        generators:
        - git: {repoURL: *url, revision: main, directories: [{path: apps/*}]}
        - list: {elements: []}
    template:
      metadata: {name: '{{ .path.path }}'}
      spec: *spec
  merge-repeated-key:
    generators:
    - merge:
        mergeKeys: [k]
        generators:
        - list: {elements: [{k: a}]}
        - list: {elements: [{k: b, v: x}, {k: b, v: z}]}
    template:
      metadata: {name: '{{k}}'}
      spec: *spec
  merge-one:
    generators:
    - merge:
        mergeKeys: [k]
        generators:
        - list: {elements: [{k: a}]}
    template:
      metadata: {name: '{{k}}'}
      spec: *spec
  merge-no-keys:
    generators:
    - merge:
        generators:
        - list: {elements: [{k: a}]}
        - list: {elements: []}
    template:
      metadata: {name: '{{k}}'}
      spec: *spec
  merge-of-matrix:
    generators:
    - merge:
        mergeKeys: [a, b]
        generators:
        - matrix:
            generators:
            - list: {elements: [{a: p}, {a: q}]}
            - list: {elements: [{b: r, v: base}]}
        - list: {elements: [{a: q, b: r, v: new}]}
    template:
      metadata: {name: '{{a}} {{b}} {{v}}'}
      spec: *spec
  whole:
    goTemplate: true
    generators:
    - list: {elements: [{a: x}]}
    template: &whole
      metadata:
        name: '{{ .a }}'
        namespace: elsewhere
        labels: {'{{ .a }}-key': '{{ .a }}', both: shared}
        finalizers: [first]
      spec:
        project: default
        source:
          repoURL: https://git.example.com/acme/other.git
          path: shared
          helm: {valueFiles: [a.yaml], valuesObject: {image: {tag: '{{ .a }}'}, gone: null, count: 2}}
        destination: {name: in-cluster}
        syncPolicy: {automated: {prune: true}, syncOptions: [A=b]}
  own-template:
    goTemplate: true
    generators:
    - list:
        elements: [{a: x}]
        template:
          metadata: {labels: {both: own, more: own}}
          spec:
            project: ''
            destination: {}
            source: {path: own, helm: {valueFiles: [b.yaml], valuesObject: {other: 1}}}
            syncPolicy: {automated: {prune: false, selfHeal: true}}
    template: *whole
  preserved:
    generators:
    - list: {elements: [{a: x}]}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
    syncPolicy: {preserveResourcesOnDeletion: true}
  patch-without-go:
    generators:
    - list: {elements: [{a: x}]}
    template:
      metadata: {name: '{{a}}'}
      spec: *spec
    templatePatch: 'metadata: {finalizers: [more], labels: {a: "{{a}}"}}'
  patch-lists:
    goTemplate: true
    generators:
    - list: {elements: [{a: x, files: [p, q], auto: true}]}
    template: *whole
    templatePatch: |
      metadata: {name: renamed, namespace: other, finalizers: [second], labels: {both: null}}
      spec:
        project: other
        source:
          helm:
            valuesObject: {count: 3, added: {a: b}}
            valueFiles:
            {{- range .files }}
            - {{ . }}.yaml
            {{- end }}
        {{- if .auto }}
        syncPolicy: {automated: {selfHeal: yes}}
        {{- end }}
  patch-empty:
    goTemplate: true
    generators:
    - list: {elements: [{a: x, files: [p, q], auto: true}]}
    template: *whole
    templatePatch: |
      {{ if false }}spec: {}{{ end }}
  patch-null:
    goTemplate: true
    generators:
    - list: {elements: [{a: x, files: [p, q], auto: true}]}
    template: *whole
    templatePatch: |
      {"metadata": {"finalizers": null}, "spec": {"syncPolicy": null}}
  patch-directives:
    goTemplate: true
    generators:
    - list: {elements: [{a: x, files: [p, q], auto: true}]}
    template: *whole
    templatePatch: |
      spec: {syncPolicy: {$patch: replace, syncOptions: [C=d]}, source: {helm: {$patch: delete}}}
  patch-into-values:
    goTemplate: true
    generators:
    - list: {elements: [{a: x, files: [p, q], auto: true}]}
    template: *whole
    templatePatch: |
      spec: {source: {helm: {valuesObject: {image: {name: web}}}}}
  patch-flow:
    goTemplate: true
    generators:
    - list: {elements: [{a: x, files: [p, q], auto: true}]}
    template: *whole
    templatePatch: |
      {spec: {}}
  patch-number-label:
    goTemplate: true
    generators:
    - list: {elements: [{a: x, files: [p, q], auto: true}]}
    template: *whole
    templatePatch: |
      metadata: {labels: {a: 1}}
  patch-string-flag:
    goTemplate: true
    generators:
    - list: {elements: [{a: x, files: [p, q], auto: true}]}
    template: *whole
    templatePatch: |
      spec: {syncPolicy: {automated: {prune: "true"}}}
  patch-list:
    goTemplate: true
    generators:
    - list: {elements: [{a: x, files: [p, q], auto: true}]}
    template: *whole
    templatePatch: |
      - a
  patch-broken:
    goTemplate: true
    generators:
    - list: {elements: [{a: x, files: [p, q], auto: true}]}
    template: *whole
    templatePatch: |
      spec: [
  bad-option:
    goTemplate: true
    goTemplateOptions: [missingkey=never]
    generators:
    - list: {elements: [{a: x}]}
    template:
      metadata: {name: '{{ .a }}'}
      spec: *spec
