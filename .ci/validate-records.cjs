// Validates what the GitHub tests recorded: requests by the OpenAPI description, SARIF by its schema.
// Usage: validate-records.cjs DESCRIPTIONS RECORDS
const fs = require("node:fs");
const path = require("node:path");
const Ajv = require("ajv");
const AjvDraft4 = require("ajv-draft-04");
const addFormats = require("ajv-formats");

const [descriptions, records] = process.argv.slice(2);
const read = (...names) => JSON.parse(fs.readFileSync(path.join(...names), "utf8"));
const recorded = (suffix) =>
  fs.readdirSync(records).filter((name) => name.endsWith(suffix)).map((name) => read(records, name));
const bodies = addFormats(new Ajv({ strict: false }));
const parameters = addFormats(new Ajv({ strict: false, coerceTypes: true }));

/** The operation for a request, with its parameters. Of two templates, the one with fewer variables wins. */
function findOperation(description, method, url) {
  const matches = Object.entries(description.paths).flatMap(([template, operations]) => {
    const pattern = template.replace(/\{([^}]+)\}/g, (_, name) => `(?<${name.replace(/\W/g, "_")}>[^/]+)`);
    const match = new RegExp(`^${pattern}$`).exec(url.pathname);
    const operation = operations[method.toLowerCase()];
    return match && operation ? [{ operation, inPath: match.groups ?? {} }] : [];
  });
  return matches.sort((a, b) => Object.keys(a.inPath).length - Object.keys(b.inPath).length)[0];
}

function problemsOf(description, request) {
  const url = new URL(request.target, "http://localhost");
  const found = findOperation(description, request.method, url);
  if (!found) return ["no such operation"];
  const problems = [];
  const declared = (found.operation.parameters ?? []).map((parameter) =>
    parameter.$ref ? description.components.parameters[parameter.$ref.split("/").pop()] : parameter,
  );
  const given = { ...found.inPath, ...Object.fromEntries(url.searchParams) };
  for (const [name, value] of Object.entries(given)) {
    const schema = declared.find((parameter) => parameter.name === name)?.schema;
    if (!schema || !parameters.validate(schema, value)) problems.push(`bad parameter ${name}`);
  }
  problems.push(...declared.filter((it) => it.required && !(it.name in given)).map((it) => `no ${it.name}`));
  const schema = found.operation.requestBody?.content["application/json"].schema;
  // A body's schema may refer to the description's.
  const additions = { additionalProperties: false, components: { schemas: description.components.schemas } };
  if (!schema) {
    if (request.body !== null) problems.push("a body where none is taken");
  } else if (!bodies.validate(Object.assign(schema, additions), request.body)) {
    problems.push(bodies.errorsText());
  }
  return problems;
}

const failures = [];
const requests = recorded(".requests.json").flat();
for (const name of ["api.github.com.json", "ghes-3.19.json"]) {
  const description = read(descriptions, name);
  for (const request of requests) {
    failures.push(...problemsOf(description, request).map((it) => `${name}: ${request.method} ${request.target}: ${it}`));
  }
  // A validator that passes everything would prove nothing.
  const wrong = { method: "POST", target: "/repos/o/r/issues/1/comments", body: { text: "" } };
  if (problemsOf(description, wrong).length === 0) failures.push(`${name}: a wrong request passed`);
}

const sarifSchema = read(descriptions, "sarif-2.1.0-rtm.5.json");
const Validator = sarifSchema.$schema.includes("draft-04") ? AjvDraft4 : Ajv;
const sarif = addFormats(new Validator({ strict: false, unicodeRegExp: false }));
const logs = recorded(".sarif");
for (const log of logs) {
  if (!sarif.validate(sarifSchema, log)) failures.push(`SARIF: ${sarif.errorsText()}`);
}

if (requests.length === 0 || logs.length === 0) failures.push("the tests recorded nothing");
failures.forEach((failure) => console.error(failure));
console.log(`${requests.length} requests and ${logs.length} SARIF files checked, ${failures.length} problems`);
process.exitCode = failures.length === 0 ? 0 : 1;
