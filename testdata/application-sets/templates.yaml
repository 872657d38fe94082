# Go templates, with what Argo CD 3.4.3 gives for these parameters. One without `gives` fails.
parameters: {s: Hello World, e: "", num: 3, big: 1234567, half: 0.5, t: true, z: null, l: [a, 2], m: {a: x, b: {c: w}}}
templates:
- text: '{{ .s }} {{ .num }} {{ .big }} {{ .half }} {{ 0.00001 }} {{ .t }} {{ .z }} {{ .nope }} {{ .nope.more }}'
  gives: "Hello World 3 1.234567e+06 0.5 1e-05 true <no value> <no value> <no value>"
- text: '{{ .l }} {{ .m }} {{ .e }} {{ $.m.b.c }} {{ (.m).a }} {{ (index .l 1) }}'
  gives: "[a 2] map[a:x b:map[c:w]]  w x 2"
- text: 'a {{- " b " -}} c {{/* x */}} d {{- /* x */ -}} e {{-3}} }}'
  gives: "a b c  de -3 }}"
- text: '{{ 1.0 }} {{ 1e6 }} {{ 0x1F }} {{ 017 }} {{ ''a'' }} {{ 1_000 }} {{ `a\n` }} {{ "\u00e9\x41\101\t}}" }} {{ true }}'
  gives: "1 1e+06 31 15 97 1000 a\\n éAA\t}} true"
- text: '{{ if .e }}a{{ else if .z }}b{{ else if .m }}c{{ else }}d{{ end }}'
  gives: "c"
- text: '{{ with .nope }}a{{ else with .m.b }}{{ .c }}{{ end }} {{ with $x := .s }}{{ $x }}{{ end }}'
  gives: "w Hello World"
- text: '{{ range $i, $v := .l }}{{ $i }}={{ $v }},{{ end }}{{ range $k, $v := .m }}{{ $k }}{{ end }}{{ range .nope }}a{{ else }}b{{ end }}'
  gives: "0=a,1=2,abb"
- text: '{{ range $i := 5 }}{{ if eq $i 1 }}{{ continue }}{{ end }}{{ if eq $i 3 }}{{ break }}{{ end }}{{ . }}{{ end }}'
  gives: "02"
- text: '{{ $x := 1 }}{{ range .l }}{{ $x = . }}{{ end }}{{ $x }}{{ if true }}{{ $x := 2 }}{{ end }}{{ $x }}'
  gives: "22"
- text: '{{ define "t" }}<{{ . }}{{ $ }}>{{ end }}{{ template "t" .s }}{{ block "u" 1 }}{{ . }}{{ end }}'
  gives: "<Hello WorldHello World>1"
- text: '{{ and .s .e }}|{{ or .e .nope "x" }}|{{ and false (fail "x") }}|{{ not .z }}|{{ .s | and 1 }}'
  gives: "|x|false|true|Hello World"
- text: '{{ eq .s "a" "Hello World" }} {{ ne .nope "a" }} {{ eq .z nil }} {{ lt 1 2 }} {{ ge .num 3.0 }} {{ gt "b" "a" }} {{ le 2 2 }}'
  gives: "true true true true true true true"
- text: '{{ len .s }} {{ len .l }} {{ index .m "b" "c" }} {{ index .m "nope" }} {{ index "abc" 1 }}'
  gives: "11 2 w <no value> 98"
- text: '{{ print 1 2 "a" 3 .nope }} {{ println "a" 1 }}'
  gives: "1 2a3 <nil> a 1\n"
- text: '{{ printf "%s-%d %v %q %5s|%-5s|%03d %.2f %t %x %%" "a" 1 .l "b" "c" "d" 7 .half true 255 }}'
  gives: "a-1 [a 2] \"b\"     c|d    |007 0.50 true ff %"
- text: '{{ printf "%d %s %s %.3s" .num .num .nope .s }}'
  gives: "%!d(float64=3) %!s(float64=3) %!s(<nil>) Hel"
- text: '{{ .nope | default "d" }} {{ default "d" .e }} {{ default "d" 0 }} {{ default "d" .num }} {{ .z | default 1 }} {{ default "d" }}'
  gives: "d d d 3 1 d"
- text: '{{ empty .l }} {{ coalesce .e .z "c" }} {{ coalesce }} {{ ternary "a" "b" .t }} {{ all 1 .e }} {{ any .e 1 }}'
  gives: "false c <no value> a false true"
- text: '{{ kindOf .num }} {{ kindOf .l }} {{ kindIs "map" .m }} {{ kindIs "invalid" .nope }} {{ deepEqual .l .l }}'
  gives: "float64 slice true true true"
- text: '{{ lower .s }} {{ upper "größe" }} {{ title "a-b c_d e.f" }} {{ trim " a " }} {{ trimAll "-_" "-_a-" }} {{ nospace .s }}'
  gives: "hello world GRÖßE A-B C_d E.F a a HelloWorld"
- text: '{{ trimPrefix "He" .s }} {{ trimSuffix "x" .s }} {{ contains "lo" .s }} {{ hasPrefix "e" .s }} {{ hasSuffix "d" .s }}'
  gives: "llo World Hello World true false true"
- text: '{{ replace "o" "0" .s }} {{ replace "" "-" "ab" }} {{ repeat 2 "ab" }} {{ "a\nb" | indent 2 }} {{ "a" | nindent 1 }}'
  gives: "Hell0 W0rld -a-b- abab   a\n  b \n a"
- text: '{{ trunc 3 .s }} {{ trunc -3 .s }} {{ trunc 99 .s }} {{ trunc -99 .s }} {{ substr 1 3 .s }} {{ substr -1 2 .s }} {{ substr 6 -1 .s }}'
  gives: "Hel rld Hello World Hello World el He World"
- text: '{{ quote .s .num .nope "a\"\n" }} {{ squote .s }} {{ cat "a" .z 1 }} {{ toString .nope }} {{ plural "a" "b" 2 }}'
  gives: "\"Hello World\" \"3\" \"a\\\"\\n\" 'Hello World' a 1 <nil> b"
- text: '{{ splitList "/" "a/b" }} {{ (split "." "a.b")._1 }} {{ splitn "." 2 "a.b.c" }} {{ splitList "" "ab" }} {{ splitList "," "" | len }}'
  gives: "[a b] b map[_0:a _1:b.c] [a b] 1"
- text: '{{ join "," .l }} {{ join "," .s }} {{ join "," .nope }} {{ sortAlpha (list "b" 1 "a") }} {{ toStrings .l }}'
  gives: "a,2 Hello World  [1 a b] [a 2]"
- text: '{{ kebabcase "myFirstApp" }} {{ snakecase "My app-name" }} {{ kebabcase "a_b c" }}'
  gives: "my-first-app my_app_name a-b-c"
- text: '{{ base "a/b/" }} {{ base "" }} {{ dir "a/b/c" }} {{ dir "a" }} {{ dir "/a" }} {{ ext "a.b/c.d" }} {{ clean "a//../../b/." }} {{ isAbs "/a" }}'
  gives: "b . a/b . / .d ../b true"
- text: '{{ normalize "-My_App.Größe/1." }} {{ slugify "feat/My--Branch.x" }} {{ slugify 9 "aaa-bbbb-cc" }} {{ slugify 6 false "aaa-bbbb" }}'
  gives: "my-app.gr--e-1 feat-my-branch-x aaa-bbbb aaa-bb"
- text: '{{ slugify 2 "aaaa-b" }} {{ slugify 4 false "aaa-b" }} {{ slugify 3 "aaa-b" }} {{ slugify 0 "a-b" }}'
  gives: "aa aaa aaa a-b"
- text: '{{ regexMatch "^\\w+ " .s }} {{ regexFind "o.*o" .s }} {{ regexFindAll "l" .s 2 }} {{ regexSplit "o" .s -1 }} {{ regexQuoteMeta "a.b-c" }}'
  gives: "true o Wo [l l] [Hell  W rld] a\\.b-c"
- text: '{{ regexReplaceAll "(\\w+) (\\w+)" .s "${2}_$1 $1x" }} {{ regexReplaceAllLiteral "[a-l]+" .s "$1" }} {{ regexReplaceAll "x*" "ab" "-" }}'
  gives: "World_Hello  H$1o Wor$1 -a-b-"
- text: '{{ add .num "2" 1 }} {{ sub 1 .big }} {{ mul 2 .half }} {{ div 7 2 }} {{ mod 7 2 }} {{ add1 .nope }} {{ max 1 5 }} {{ min 1 5 }}'
  gives: "6 -1234566 0 3 1 1 5 1"
- text: '{{ int "010" }} {{ int "x" }} {{ int "2.0" }} {{ int .big }} {{ atoi "010" }} {{ float64 "1.5" }} {{ floor 1.5 }} {{ ceil 1.5 }} {{ until 3 }}'
  gives: "8 0 2 1234567 10 1.5 1 2 [0 1 2]"
- text: '{{ first .l }} {{ last .l }} {{ rest .l }} {{ initial .l }} {{ first list }} {{ append .l 1 }} {{ prepend .l 1 }} {{ concat .l .l }}'
  gives: "a 2 [2] [a] <no value> [a 2 1] [1 a 2] [a 2 a 2]"
- text: '{{ reverse .l }} {{ compact (list "" 1 .z) }} {{ uniq (list 1 1 "1") }} {{ without .l "a" }} {{ has "a" .l }} {{ has 2 .l }} {{ has 1 .nope }}'
  gives: "[2 a] [1] [1 1] [2] true false false"
- text: '{{ slice .l 1 }} {{ slice .l 0 1 }} {{ slice list }}'
  gives: "[2] [a] <no value>"
- text: '{{ dict "a" 1 "b" }} {{ get .m "a" }} <{{ get .m "nope" }}> {{ hasKey .m "a" }} {{ hasKey .nope "a" }} {{ keys .m | sortAlpha }}'
  gives: "map[a:1 b:] x <> true false [a b]"
- text: '{{ dig "b" "c" "d" .m }} {{ dig "nope" "c" "d" .m }} {{ pick .m "a" }} {{ omit .m "a" }} {{ pluck "a" .m .m }}'
  gives: "w d map[a:x] map[b:map[c:w]] [x x]"
- text: '{{ $d := dict "a" 1 }}{{ $_ := set $d "b" 2 }}{{ $_ = unset $d "a" }}{{ $d }}'
  gives: "map[b:2]"
- text: '{{ merge (dict "a" "" "q" 1 "b" (dict "c" 1 "w" 2)) .m (dict "q" 2 "z" nil) }}'
  gives: "map[a:x b:map[c:1 w:2] q:1]"
- text: '{{ mergeOverwrite (deepCopy .m) (dict "a" "" "b" (dict "w" 2)) }}'
  gives: "map[a: b:map[c:w w:2]]"
- text: '{{ toJson . }}'
  gives: "{\"big\":1234567,\"e\":\"\",\"half\":0.5,\"l\":[\"a\",2],\"m\":{\"a\":\"x\",\"b\":{\"c\":\"w\"}},\"num\":3,\"s\":\"Hello World\",\"t\":true,\"z\":null}"
- text: '{{ toRawJson "<&>" }} {{ toJson "<&>" }} {{ toPrettyJson .m }} {{ toJson .nope }}'
  gives: "\"<&>\" \"\\u003c\\u0026\\u003e\" {\n  \"a\": \"x\",\n  \"b\": {\n    \"c\": \"w\"\n  }\n} null"
- text: '{{ toYaml . }}'
  gives: "big: 1234567\ne: \"\"\nhalf: 0.5\nl:\n- a\n- 2\nm:\n  a: x\n  b:\n    c: w\nnum: 3\ns: Hello World\nt: true\nz: null"
- text: '{{ toYaml "yes" }} {{ toYaml .nope }} {{ toYaml (dict "a" "b\nc" "d" list "e" "1") }}'
  gives: "\"yes\" null a: |-\n  b\n  c\nd: []\ne: \"1\""
- text: '{{ (fromYaml "a: [1, no]").a }} {{ fromYaml "" }} {{ fromYamlArray "- a" }} {{ fromJson "[1000000]" }} {{ fromJson "x" }}'
  gives: "[1 false] map[] [a] [1e+06] <no value>"
- text: '{{ b64enc .s }} {{ b64dec "YQ==" }} {{ sha256sum .s | trunc 8 }} {{ sha512sum .s | trunc 8 }}'
  gives: "SGVsbG8gV29ybGQ= a a591a6d4 2c74fd17"
- text: '{{ s }}'
- text: '{{ env "HOME" }}'
- text: '{{ required "x" .s }}'
- text: '{{ tpl .s . }}'
- text: '{{ .a-b }}'
- text: '{{ .s.x }}'
- text: '{{ .z.x }}'
- text: '{{ .l.x }}'
- text: '{{ .s "a" }}'
- text: '{{ 1 | .s }}'
- text: '{{ $x }}'
- text: '{{ nil }}'
- text: '{{ }}'
- text: '{{ .s'
- text: '{{ if .s }}'
- text: '{{ end }}'
- text: '{{ break }}'
- text: '{{ (.s }}'
- text: '{{ .s) }}'
- text: '{{ ''ab'' }}'
- text: '{{ "\q" }}'
- text: '{{ template "t" }}'
- text: '{{ range .s }}{{ end }}'
- text: '{{ range .num }}{{ end }}'
- text: '{{ eq .num 3 }}'
- text: '{{ eq .t "true" }}'
- text: '{{ eq .l .l }}'
- text: '{{ lt .nope 1 }}'
- text: '{{ len .nope }}'
- text: '{{ index .l 9 }}'
- text: '{{ index .l .num }}'
- text: '{{ index .nope "a" }}'
- text: '{{ lower .nope }}'
- text: '{{ lower .num }}'
- text: '{{ lower "a" "b" }}'
- text: '{{ trunc .num .s }}'
- text: '{{ substr 3 1 .s }}'
- text: '{{ repeat -1 .s }}'
- text: '{{ ternary 1 2 "true" }}'
- text: '{{ div 1 0 }}'
- text: '{{ first .nope }}'
- text: '{{ slice .s 1 2 }}'
- text: '{{ dig "a" "c" "d" .m }}'
- text: '{{ dig "a" "d" .nope }}'
- text: '{{ hasKey .z "a" }}'
- text: '{{ fromYaml "- a" }}'
- text: '{{ mustFromJson "x" }}'
- text: '{{ fail "x" }}'
