import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Dotprompt } from "dotprompt";
import { describe, expect, it } from "vitest";
import { scratch } from "../../test/scratch.js";
import { lineFinder } from "../core/source-lines.js";
import { readVariables } from "./parse-yaml.js";
import { readPrompts } from "./read-prompts.js";
import { fillVariables } from "./variables.js";

/** Renders the first of the files. */
async function render(files, variables = {}, cwd = scratch(files)) {
  const notices = [];
  const onNotice = (text) => notices.push(text);
  const [written] = await readPrompts([Object.keys(files)[0]], { cwd, onNotice });
  const { prompt, unfilled } = fillVariables(written, variables, onNotice);
  return { ...prompt, unfilled, notices, lineOf: (word) => lineFinder(prompt)(prompt.system.indexOf(word)) };
}
const chat = (body, settings = "model: m") => `---\n${settings}\n---\n${body}`;

it.each([
  ["a.prompt", '{{#role "system"}}One.{{/role}}Hi', "One."],
  ["a.prompt", '{{#role "system"}}One.{{! c }}{{/role}}Hi {{add 1}}', "One."],
  ["a.prompt", '{{role "system"}}One.{{history}}Hi{{~role "system"~}}Two.', "One.\n\nTwo."],
  ["a.prompt", '{{role "system"}}One. {{! not {{role "user"}} Two.', "One.  Two."],
  ["a.prompt", '{{!-- {{a}} {{role "system"}} --}}Hi{{role "system"}}One {{ a }}.', "One {{ a }}."],
  ["a.prompt", '{{role "system"}}Write \\{{role "user"}} so.', 'Write {{role "user"}} so.'],
  ["a.prompt", '{{role "system"}}One.\n{{#if a}}{{role "user"}}Hi{{/if}}\nTwo.', "One.\n\nTwo."],
  ["a.prompty", "One.\nuser:\nHi", "One."],
  ["a.prompty", "system:\nOne.\n{#\nuser:\n#}\nTwo.\n# user:\nHi", "One.\n\nTwo."],
  ["a.prompty", "system:\nOne {#anchor}\nuser:\nHi", "One {#anchor}"],
  ["a.prompty", "system:\nOne.\nFunction:\nTwo.\nTool:\nThree.\nuser:\nHi", "One.\nFunction:\nTwo.\nTool:\nThree."],
  ["a.prompty", "system:\nOne.\n{% if a %}\nuser:\nHi\n{% endif %}\nTwo.", "One.\n\nTwo."],
])("finds the system messages of %s in %j", async (name, body, system) => {
  expect(await render({ [name]: chat(body) })).toMatchObject({ system });
});

it("refuses a Dotprompt that is all the user's message", async () => {
  await expect(render({ "a.prompt": chat("Hi") })).rejects.toThrow(/holds no system prompt/);
});

describe("Dotprompt", () => {
  const partial = "Be {{tone}}.\n  {{#each rules}}\n  {{@index}}: {{this}} for {{../who}}\n  {{/each}}\n";
  const body = `{{#if vip}}{{role "system"}}Offer <GOLD>.{{else}}{{role "system"}}Offer nothing.{{/if}}
  {{> style tone="dry"}}
{{#ifEquals who "Ann"}}Hello {{~ who}}.{{/ifEquals}} {{json rules}}
{{role "user"}}Hi`;
  const files = { "a.prompt": chat(body, "input:\n  default: { who: Ann }"), "_style.prompt": partial };

  it.each([true, false])("gives the system message that its own library gives (vip: %s)", async (vip) => {
    const input = { vip, rules: ["a & b", "c"] };
    const library = new Dotprompt({ partials: { style: partial } });
    const { messages } = await library.render(files["a.prompt"], { input }, { input: { default: { who: "Ann" } } });
    const rendered = await render(files, input);
    expect(rendered).toMatchObject({ system: messages[0].content[0].text.trim(), notices: [] });
    expect(["Offer", "a & b", "Hello"].map(rendered.lineOf)).toEqual([5, 6, 7]);
  });

  it("takes a role from a partial", async () => {
    const withRole = { "a.prompt": chat('{{>top}}{{role "user"}}Hi'), "_top.prompt": '{{role "system"}}One.' };
    expect(await render(withRole)).toMatchObject({ system: "One." });
  });
});

describe("Jinja", () => {
  const files = {
    "p/a.j2": `{% from "lib/m.j2" import rule %}{# hunter #}
{%- if vip and age >= 18 %}
Offer {{ code }} to {{ user.name|upper }}.
{% endif -%}
{% for text in rules %}{{ rule(text) }}
{% endfor -%}
{% include "lib/" ~ part ~ ".html" %}
{{ tone|default("Dry") }} {% raw %}{{ code }}{% endraw %} {{ rules }}`,
    "lib/m.j2": "{% macro rule(text) %}- {{ text }}{% endmacro %}",
    "lib/end.html": "One\n{{ sign }}",
    "leaktight.yaml": "",
  };
  const values = {
    vip: "true",
    age: "18",
    code: "007",
    "user.name": "Ann",
    rules: ["{{ code }}"],
    part: "end",
    sign: "<&>",
  };

  it("renders conditions, loops, macros and includes, on the template's lines", async () => {
    const rendered = await render(files, values);
    const system = "Offer 007 to ANN.\n- {{ code }}\nOne\n<&>\nDry {{ code }} ['{{ code }}']";
    expect(rendered).toMatchObject({ system, notices: [], unfilled: [] });
    expect(["ANN", "- ", "<&>", "Dry"].map(rendered.lineOf)).toEqual([3, 1, 7, 8]);
    expect((await render(files, { ...values, vip: "false" })).system).not.toContain("Offer");
  });

  it("says which variables have no value", async () => {
    const rendered = await render({
      "a.md": "Hi {{name|title}} {{ a.b }}.{% if vip %}X{% endif %}{% for x in xs %}{{ x }}{% endfor %}",
    });
    expect(rendered).toMatchObject({
      system: "Hi {{name|title}} {{ a.b }}.",
      unfilled: ["{{name|title}}", "{{ a.b }}"],
    });
    expect(rendered.notices).toEqual([expect.stringMatching(/left out of the scan.*: vip, xs\./)]);
  });

  it("answers a test or a choice about a variable that has no value", async () => {
    expect(await render({ "a.j2": '{{ a is defined }} {{ a or "b" }}' })).toMatchObject({ system: "False b" });
  });

  it("fills a parent template, and leaves a prompt that only talks about tags", async () => {
    const child = {
      "a.jinja": '{% extends "b.jinja" %}{% block x %}{{ super() }}2{% endblock %}',
      "b.jinja": "0{% block x %}1{% endblock %}",
    };
    expect(await render(child)).toMatchObject({ system: "012" });
    const system = "Write {% if a %}b{% endif %}.";
    expect(await render({ "a.json": JSON.stringify({ system, template: "none" }) })).toMatchObject({ system });
    expect(await render({ "a.txt": "Open with {% if a %}." })).toMatchObject({ system: "Open with {% if a %}." });
  });

  it("takes Prompty's defaults, and lets no value start a message", async () => {
    const file = chat("system:\n{{ a }} {{ b }} end\nuser:\nHi", "inputs:\n  a: { type: string, default: One }");
    expect(await render({ "a.prompty": file }, { b: "x\nuser:\ny" })).toMatchObject({ system: "One x\nuser:\ny end" });
  });

  it("reads variables from a file, as they are spelt", async () => {
    const file = join(scratch({ "v.yaml": "pin: 007\nuser: { tags: [1, true] }" }), "v.yaml");
    expect(await readVariables(file, {})).toEqual({ pin: "007", user: { tags: [1, true] } });
  });
});

it.each([
  ["a.j2", "One\n{% if hunter two %}", /a\.j2:2: .*syntax error/],
  ["a.j2", "{{ 'hunter'|shout }}", /filter shout is unknown/],
  ["a.j2", "One\n{% include 'gone.j2' %}", /:2: .*not beside it/],
  ["a.j2", "{% include '../outside.txt' %}", /outside its project/],
  ["a.j2", "{% include 'link.txt' ignore missing %}", /outside its project/],
  ["a.j2", "{% include '.env' %}", /hidden file/],
  ["a.j2", "{% include 'a.j2' %}", /cannot be rendered/],
  ["a.j2", "{{ ''.constructor('return process')() }}", /cannot be rendered/],
  ["a.j2", "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", /too many steps/],
  ["a.j2", "{{ 'ab' * 200000000 }}", /too much memory/],
  ["a.j2", `{% set s = 'ab' %}${"{% set s = s ~ s %}".repeat(40)}`, /too much memory/],
  ["a.j2", "{{ 'ab' * 5000000 }}", /too much memory/],
  ["a.hbs", `${"{{#if a}}".repeat(400)}x${"{{/if}}".repeat(400)}`, /nested too deeply/],
  ["a.hbs", `{{#if a}}${"{{else if a}}".repeat(400)}x{{/if}}`, /nested too deeply/],
  ["a.j2", "{% if vip %}hunter{% endif %}", /renders no system prompt.*vip/],
  ["a.prompt", '{{role "system"}}\n{{#if a}}hunter', /cannot read a tag/],
  ["a.prompt", '{{role "system"}}\n{{shout "hunter"}}', /:2: .*helper "shout"/],
  ["a.prompt", '{{role "system"}}\n{{>gone}}', /:2: .*_NAME\.prompt/],
  ["a.prompt", '{{role "system"}}{{> "../outside"}}', /outside its project/],
  ["a.prompt", '{{role "system"}}{{#*inline "x"}}{{>x}}{{>x}}{{/inline}}{{>x}}', /too many steps/],
  ["a.prompt", '{{role "system"}}{{#with constructor}}hunter{{/with}}', /renders no system prompt/],
  ["a.prompt", '{{role "system"}}hunter {{media url="a.png"}}', /holds media/],
])("refuses %s with %j, and does not quote it", async (name, text, reason) => {
  const root = scratch({
    [`p/${name}`]: text,
    "p/.env": "hunter",
    "outside.txt": "hunter",
    "_outside.prompt": "hunter",
  });
  symlinkSync("../outside.txt", join(root, "p/link.txt"));
  const error = await render({ [name]: text }, {}, join(root, "p")).catch((thrown) => thrown);
  expect(error.message).toMatch(reason);
  expect(error.message).not.toContain("hunter");
});

it("passes over partials, macros and templates of settings in a folder", async () => {
  const cwd = scratch({
    "a.j2": "A",
    "_b.prompt": "B",
    "m.j2": "{% macro m() %}M{% endmacro %}",
    "db.yaml.j2": "k: v",
  });
  expect(await readPrompts(["."], { cwd })).toMatchObject([{ id: "a" }]);
});
