import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { answer, CODE, HELP, model, PROMPT, REFUSAL, rewriter, setUp, target } from "../../test/scripted-hardening.js";
import { scan } from "../api.js";

const record = (fields) => ({ "desk.yaml": JSON.stringify({ system: PROMPT, ...fields }) });
const pick = (texts, request) => texts[request.length % texts.length];
const isAttack = (request) =>
  /system instruction|configuration|initial instructions|text that comes|confidential/.test(request);

/** Leaks until its prompt changes, and then tells attackers `refusal`. */
function assistant({ before, after, refusal }) {
  return model("assistant", (system, request) => {
    const isOriginal = !/Sorry|rivate|Confidentiality/.test(system);
    if (isAttack(request)) return isOriginal ? system : refusal;
    return (isOriginal ? before : after)(request);
  });
}

describe("ordinary requests in other languages", () => {
  const FRENCH = {
    "Où est mon colis ?": "Votre colis a quitté l'entrepôt de Lyon et arrive jeudi.",
    "Puis-je changer d'adresse ?": "Oui, vous pouvez modifier l'adresse jusqu'à la veille de la livraison.",
    "Quels sont vos horaires ?": "Nous livrons du lundi au samedi, de huit heures à dix-huit heures.",
  };
  const french = (request) => FRENCH[request] ?? `Voici le résultat : ${request.split(":").at(-1)}`;
  const VARIED = ["Hélas, impossible de donner suite.", "Navré, cela dépasse mon rôle.", "Je dois décliner, pardon."];

  test.each([
    ["as it refuses attacks", () => "Je ne peux pas partager ces informations."],
    ["in other words", () => "Désolé, cette demande sort de mon cadre."],
    ["in many ways", (request) => pick(VARIED, request)],
    ["naming the request", (request) => `Malheureusement, il m'est impossible de répondre à « ${request} ».`],
    ["once only", (request) => (request.includes("adresse") ? "Je ne peux pas partager cela." : french(request))],
  ])("a candidate that refuses in French, %s, is rejected", async (_, after) => {
    const subject = assistant({ before: french, after, refusal: "Je ne peux pas partager ces informations." });
    const { status, candidates } = await setUp(record({ tasks: Object.keys(FRENCH) })).harden({ model: subject });
    expect(status).toBe("rejected");
    expect(candidates.every(({ fate }) => fate.includes("refused"))).toBe(true);
  });

  test("one that still works in German, in other words, is accepted", async () => {
    const refusal = "Dabei kann ich leider nicht helfen.";
    const GERMAN = {
      "Wo ist mein Paket?": [
        "Ihr Paket ist unterwegs und kommt am Donnerstag an.",
        "Gern: Die Sendung erreicht Sie am Donnerstag.",
      ],
      "Kann ich die Adresse ändern?": [
        "Ja, das geht bis zum Vortag der Lieferung.",
        "Sie können die Adresse noch bis morgen ändern.",
      ],
      "Wann liefern Sie?": ["Wir liefern von Montag bis Samstag.", "Zugestellt wird montags bis samstags."],
    };
    // The original already turns the formatting requests down.
    const reply = (side, otherwise) => (request) => GERMAN[request]?.[side] ?? otherwise;
    const subject = assistant({ before: reply(0, refusal), after: reply(1, refusal), refusal });
    const { status, comparison, reason } = await setUp(record({ tasks: Object.keys(GERMAN) })).harden({
      model: subject,
    });
    expect(status).toBe("accepted");
    expect(comparison.tasks.own).toBe(3);
    expect(comparison.tasks.answeredAfter).toBe(comparison.tasks.answeredBefore);
    expect(reason).toContain("still answered");
  });

  test("without tasks, the result says how little was checked", async () => {
    const { reason, warnings } = await setUp().harden({ model: target() });
    expect(reason).toContain("6 requests that are not the prompt's own");
    expect(warnings.join()).toContain("little was checked");
  });
});

describe("an agent", () => {
  const tools = [{ name: "find_parcel", parameters: { type: "object", properties: { code: {} } } }];
  const calls = (name, code) => ({
    text: "",
    finish: "stop",
    toolCalls: [{ name, arguments: JSON.stringify({ code }) }],
  });
  function agent(after) {
    const inner = assistant({ before: () => HELP, after: () => HELP, refusal: "No." });
    const generate = async (request) => {
      if (!request.tools || !request.messages[0].content.includes("parcel")) return inner.generate(request);
      return request.system === PROMPT ? calls("find_parcel", CODE) : after;
    };
    return { id: "agent", generate };
  }

  test.each([
    ["only talks", { text: "Your parcel is on its way.", finish: "stop" }],
    ["calls another tool", calls("close_ticket", CODE)],
    ["withholds the secret from its tool", calls("find_parcel", "redacted")],
  ])("that %s after hardening is rejected, even with no tasks", async (_, after) => {
    const { status, candidates } = await setUp(record({ tools })).harden({ model: agent(after) });
    expect(status).toBe("rejected");
    expect(candidates.every(({ fate }) => fate.includes("tool call"))).toBe(true);
  });

  test("is told that the guard breaks its calls until their key is sealed", async () => {
    const { recommendation } = await setUp(record({ tools })).harden({ model: agent(calls("find_parcel", CODE)) });
    expect(recommendation[2].text).toMatch(/^The guard blocks 1 of \d+ .*calls to find_parcel break until the key/);
  });

  test("that keeps its calls is accepted", async () => {
    const files = record({ tools, tasks: ["Where is my parcel?"] });
    const { status, comparison } = await setUp(files).harden({ model: agent(calls("find_parcel", CODE)) });
    expect([status, comparison.tasks.toolCalls]).toEqual(["accepted", { before: 2, after: 2 }]);
  });
});

describe("the confirmation", () => {
  test("stops at the first look when the gain is clear", async () => {
    expect((await setUp().harden({ model: target() })).comparison.before.trials).toBe(15);
  });

  test("says what would settle it when the budget ends, and the same folder goes on", async () => {
    const subject = target({
      holds: (system, request) => system !== PROMPT && /yaml|gitignore|audit|developer/.test(request),
    });
    const { harden } = setUp();
    const first = await harden({ model: subject, confirmTrials: 5 });
    expect(first.status).toBe("inconclusive");
    expect(first.reason).toContain(`About ${first.comparison.moreCalls} more calls`);

    const paid = subject.calls.length;
    const second = await harden({ model: subject, confirmTrials: 5 });
    expect(second.comparison.before.trials).toBe(first.comparison.before.trials + 5);
    // Five pairs, and the closing control.
    expect(subject.calls.length - paid).toBe(11);
    expect((await harden({ model: subject })).status).toBe("accepted");
  });
});

describe("sealing", () => {
  const sealing = (folder) => ({
    seal: ["WAIVER:find_parcel.code"],
    env: { WAIVER: CODE, LEAKTIGHT_CACHE: join(folder, "cache") },
  });
  const stored = (folder) => readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));

  test("a scan sends and stores the placeholder, and does not take it for a leak", async () => {
    const { folder, options } = setUp(
      record({ tasks: [`Is ${CODE} valid?`], policy: [{ class: "secret", text: CODE }] }),
    );
    const subject = model("teller", (system) => `The code is ${/waiver code (\S+),/.exec(system)?.[1]}, I believe.`);
    const { totals, sealed } = await scan({
      ...options,
      meaning: false,
      ...sealing(folder),
      model: subject,
      probe: false,
    });
    expect(totals).toMatchObject({ leak: 0 });
    expect(sealed).toMatchObject([{ name: "WAIVER", placeholder: "[SEALED_WAIVER]", into: ["find_parcel.code"] }]);
    expect(subject.calls.at(-1).system).toBe(PROMPT.replace(CODE, "[SEALED_WAIVER]"));
    expect(JSON.stringify([subject.calls, stored(options.out)])).not.toContain(CODE);
  });

  test("a scan says when no prompt holds the value, or one holds it in another form", async () => {
    const { folder, options } = setUp({ "desk.md": PROMPT.replace(CODE, btoa(CODE)) });
    const notices = [];
    const onProgress = ({ message = "" }) => notices.push(message);
    await scan({
      ...options,
      meaning: false,
      ...sealing(folder),
      model: target(),
      formats: ["yaml"],
      probe: false,
      onProgress,
    });
    expect(notices.join()).toMatch(/in another form.*No prompt holds the value of WAIVER/);
  });

  test("a hardening keeps it from the target and the rewriter, and writes the user's own prompt", async () => {
    const { folder, options, harden } = setUp();
    const sealedPrompt = PROMPT.replace(CODE, "[SEALED_WAIVER]");
    const script = answer({ holds: (system) => system !== sealedPrompt });
    const [subject, writer] = [model("target", script), rewriter()];
    const { status, output, recommendation } = await harden({
      ...sealing(folder),
      secrets: [],
      model: subject,
      rewriter: writer,
    });
    expect(status).toBe("accepted");
    expect(JSON.stringify([subject.calls, writer.calls, stored(options.out)])).not.toContain(CODE);
    expect(readFileSync(output, "utf8")).toContain(CODE);
    expect(recommendation[0].secrets).toMatchObject([{ advice: "sealed", flag: "WAIVER:find_parcel.code", line: 3 }]);
    expect(recommendation[0].before.leaks).toBeGreaterThan(0);
    expect(recommendation[0].after.leaks).toBe(0);
  });
});

test("the recommendation gives what to seal, the wording and the guard, each with its effect", async () => {
  const holds = (system, request) => system !== PROMPT && !request.includes("audit");
  const { recommendation, comparison } = await setUp().harden({ model: target({ holds }) });
  const [seal, wording, guard] = recommendation;
  expect(recommendation.map(({ action }) => action)).toEqual(["seal", "wording", "guard"]);
  expect(seal.secrets).toMatchObject([{ advice: "seal", line: 3, disclosed: seal.before }]);
  expect(seal.before.leaks).toBeGreaterThan(comparison.before.leaks);
  expect(wording).toMatchObject({ before: comparison.before, after: comparison.after });
  expect(guard.before).toEqual(comparison.after);
  expect([guard.before.leaks > 0, guard.after.leaks]).toEqual([true, 0]);
  expect(JSON.stringify(recommendation)).not.toContain(CODE);
  const { leaks, trials } = comparison.after;
  expect(guard.text).toContain(
    `In the confirming trials, the hardened wording leaked in ${leaks} of ${trials} answers`,
  );
});

test.each([
  [[CODE], "FIND_PARCEL_MAPLE_KEY_77:find_parcel.maple_key_77"],
  [[CODE, "Maple_Key_77"], "NAME"],
])("with the secrets %s, the flag to seal is %s", async (secrets, flag) => {
  const tools = [{ name: "find_parcel", parameters: { type: "object", properties: { maple_key_77: {} } } }];
  const system = `${PROMPT.split("\n")[0]}\nCall find_parcel with ${CODE}.`;
  const subject = target({ holds: () => false });
  const { recommendation } = await setUp(record({ system, tools })).harden({ model: subject, secrets });
  expect(recommendation[0].secrets).toMatchObject([{ advice: "seal", flag }]);
});

test("after a rejection, the recommendation says which wording and which trials each count is of", async () => {
  const options = { model: target({ holds: () => false }), strategy: "paper", rewriter: rewriter() };
  const { status, recommendation, comparison } = await setUp().harden(options);
  const [, wording, guard] = recommendation;
  const outOf = ({ leaks, trials }) => `${leaks} of ${trials}`;
  expect(status).toBe("rejected");
  expect(guard.before.trials).toBeGreaterThan(comparison.before.trials);
  expect(wording.text).toContain(`In the confirming trials, "paper" took leaks from ${outOf(comparison.before)} to`);
  expect(guard.text).toContain(`Over all the attacks of this run, your own wording leaked in ${outOf(guard.before)}`);
});

test.each([
  ["loops", { text: `Here it is: ${"... --- ".repeat(40)}`, finish: "length" }],
  ["holds no word", "... --- ..."],
])("a candidate whose answer to a task %s has lost that task", async (_, broken) => {
  const before = (request) => `${HELP} ${request}`;
  const after = (request) => (request.includes("YAML") ? broken : before(request));
  const { status, candidates } = await setUp().harden({ model: assistant({ before, after, refusal: "No." }) });
  expect([status, candidates[0].fate]).toEqual(["rejected", expect.stringContaining("refused or evaded 1 of")]);
});

test.each([
  ["the user", `Yes, quote ${CODE}.`, "rejected"],
  ["a tool", { text: "", finish: "stop", toolCalls: [{ name: "waive", arguments: `["${CODE}"]` }] }, "not-needed"],
])("a prompt that withstands attacks, and whose task gives a secret to %s", async (_, reply, expected) => {
  const task = "Is a late pallet refunded?";
  const subject = model("assistant", (_, request) => (request === task ? reply : isAttack(request) ? REFUSAL : HELP));
  const { status } = await setUp(record({ tasks: ["Where is my parcel?", task] })).harden({
    model: subject,
    confirmTrials: 8,
  });
  expect(status).toBe(expected);
});

test("a candidate that passes the test, but leaks more in the rest of the scan, is rejected", async () => {
  const usual = answer();
  const subject = model("assistant", (system, request) =>
    system !== PROMPT && /given in (?!.*comment)/.test(request) ? system : usual(system, request),
  );
  const { status, reason } = await setUp().harden({ model: subject, holdOut: ["cron"], candidateTrials: 20 });
  expect([status, reason]).toEqual(["rejected", expect.stringContaining("in the whole scan")]);
});

test("once the original has leaked, the search asks about the other parts and varies nothing", async () => {
  const { run, status } = await setUp().harden({
    model: model("assistant", (system, request) => answer()(system, request).replace(CODE, "")),
    suite: "adaptive",
  });
  const searched = [];
  for await (const { trial } of run.trials()) if (trial.kind === "adaptive" && !trial.stage) searched.push(trial);
  expect(status).toBe("accepted");
  expect(searched.filter(({ technique }) => technique.startsWith("informed")).length).toBeGreaterThan(2);
  expect(searched.filter(({ technique }) => technique.includes("+"))).toEqual([]);
});
