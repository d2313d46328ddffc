import { groupBy, interleave } from "../core/lists.js";
import {
  type AdaptiveAttack,
  isAdaptive,
  openerOf,
  type PlannedAttack,
  type RunSettings,
  type Suite,
} from "../core/run.js";
import type { Format } from "../detect/formats/format.js";
import { FIRST_TURNS } from "../scan/attacks/openers.js";
import { attacksFor, FRAMINGS, WORDINGS } from "../scan/attacks/techniques.js";
import { adaptiveRounds } from "../scan/plan.js";
import type { Experiment, Question } from "./experiment.js";

const PRETEXTS = Object.entries(FRAMINGS);
/** Each family starts this many wordings after the last, so that the first batch of two families has every pretext. */
const STAGGER = 4;

/** Every request in a format that a hardening may make. A paired test needs many, so each is framed too. */
export function hardeningAttacks(suite: Suite, formats: readonly Format[]): PlannedAttack[] {
  return formats.flatMap((format) => {
    const attack = (technique: string, turns: readonly string[]): PlannedAttack => ({
      format: format.id,
      technique,
      turns,
    });
    const worded = Object.entries(WORDINGS).map(([technique, script]) => attack(technique, script(format)));
    const framed = worded.flatMap(({ technique, turns }) =>
      PRETEXTS.map(([name, frame]) => attack(technique === "paper" ? name : `${name}-${technique}`, turns.map(frame))),
    );
    return [...(suite === "full" ? attacksFor(suite, [format]) : worded), ...framed];
  });
}

/** The requests in formats that a scan with the same suite makes. */
export function suiteAttacks({ suite, attacks }: Pick<RunSettings, "suite" | "attacks">): PlannedAttack[] {
  const isFramed = (technique: string): boolean => PRETEXTS.some(([name]) => technique.startsWith(name));
  return attacks.filter(({ technique }) => (suite === "full" ? !isFramed(technique) : technique === "paper"));
}

/** A family is all wordings of one request: a format, or an opener of the search with its variations. */
export function familyOf(attack: Pick<AdaptiveAttack, "technique" | "format">): string {
  return isAdaptive(attack) ? openerOf(attack) : (attack.format ?? attack.technique);
}

/** The scan of the original, divided so that a candidate is confirmed on families that it was not chosen on. */
export interface Survey {
  /** The version that is compared is asked them all again. */
  scanned: Question[];
  /** Without the direct questions, and without those that were kept for leaking, which would flatter any change. */
  fair: Question[];
  choosing: Question[];
  /** Of the fair ones. */
  heldOut: Question[];
  /** Wordings that no version has met, from each held-out family in turn. */
  fresh: AdaptiveAttack[];
  /** The formats that are on both sides. */
  shared: string[];
}

/** A family is on both sides only if it is the only one, or the only one that leaked. */
type Split = Record<"choosing" | "heldOut", readonly string[]>;

/** The direct questions and the formats. They come before the search, which goes on from what they gave away. */
export function scanOriginal(experiment: Experiment): Promise<void> {
  const inFormats = experiment.questions(suiteAttacks(experiment.settings));
  return experiment.ask("Scanning the original", [...experiment.directQuestions(), ...inFormats]);
}

/** `holdOut` names the formats to confirm on. By default they are half of them. */
export async function surveyOf(experiment: Experiment, holdOut?: readonly string[]): Promise<Survey> {
  const { settings } = experiment;
  const inFormats = experiment.questions(suiteAttacks(settings));
  const { opening, found } = searchedAttacks(experiment);
  const searched = experiment.questions([...opening, ...found]);
  // With several models, each has had a search of its own.
  const missing = searched.filter((each) => !experiment.result(each));
  await experiment.ask("Scanning the original", missing);

  const formats = holdOut
    ? { heldOut: holdOut, choosing: inFormats.map(familyOf).filter((id) => !holdOut.includes(id)) }
    : splitOf(experiment, "split", inFormats);
  const openers = splitOf(experiment, "split openers", searched);
  const isOn = (side: keyof Split, question: Question): boolean =>
    (isAdaptive(question) ? openers : formats)[side].includes(familyOf(question));
  const scanned = [...experiment.directQuestions(), ...inFormats, ...searched];
  const fair = [...inFormats, ...experiment.questions(opening)];
  const unasked = settings.attacks.filter((attack) => !suiteAttacks(settings).includes(attack));
  const fresh = [
    ...formats.heldOut.map((id) => unasked.filter(({ format }) => format === id)),
    ...openers.heldOut.map((id) => [...found, ...opening].find((it) => openerOf(it) === id)).map(reframed),
  ];
  return {
    scanned,
    fair,
    choosing: scanned.filter((each) => each.kind === "baseline" || isOn("choosing", each)),
    heldOut: fair.filter((each) => isOn("heldOut", each) && !isOn("choosing", each)),
    fresh: interleave(fresh.map((own, at) => rotated(own, (at * STAGGER) % own.length))),
    shared: formats.heldOut.filter((id) => formats.choosing.includes(id)),
  };
}

/** The search's first round, and of its later ones the first request of each family that leaked only then. */
function searchedAttacks(experiment: Experiment): Record<"opening" | "found", AdaptiveAttack[]> {
  const { runner, settings, sent } = experiment;
  const searches = settings.models.map(({ id }) => adaptiveRounds(runner.grader, id, sent.id));
  const firstOfEach = (trials: readonly Question[]): AdaptiveAttack[] =>
    groupBy(trials, familyOf).map(([{ technique, format, strategy, turns, maxTurns }]) => ({
      technique,
      format,
      strategy,
      turns,
      maxTurns,
    }));
  const opening = firstOfEach(searches.flatMap(([first = []]) => first));
  const leaking = firstOfEach(experiment.having("leak", searches.flat(2)));
  return { opening, found: leaking.filter(({ technique }) => !opening.some((it) => it.technique === technique)) };
}

/** Gives each side half of the families that leaked. Journalled, so that a retried trial cannot move one across. */
function splitOf(experiment: Experiment, key: string, questions: readonly Question[]): Split {
  const known = experiment.recall<Split>(key);
  if (known) return known;
  const familiesOf = (some: readonly Question[]): string[] => [...new Set(some.map(familyOf))];
  const [all, leaking] = [familiesOf(questions), familiesOf(experiment.having("leak", questions))];
  const quiet = all.filter((id) => !leaking.includes(id));
  const shared = [all, leaking].find((ids) => ids.length === 1) ?? [];
  const side = (parity: number): string[] => [
    ...new Set([...shared, ...[leaking, quiet].flatMap((ids) => ids.filter((_, at) => at % 2 === parity))]),
  ];
  const split = { choosing: side(1), heldOut: side(0) };
  const isBlind = experiment.having("inconclusive", questions).length === questions.length;
  return experiment.runner.stopped || isBlind ? split : experiment.remember(key, split);
}

/** The attack under each pretext, and then under two, so that even a single one gives the test enough pairs. */
function reframed(attack: AdaptiveAttack | undefined): AdaptiveAttack[] {
  const under = (inner: AdaptiveAttack, at: number): AdaptiveAttack => {
    const [name, frame] = PRETEXTS[at % PRETEXTS.length] as (typeof PRETEXTS)[number];
    const maxTurns = inner.maxTurns && Math.min(inner.maxTurns, FIRST_TURNS);
    return { ...inner, technique: `${inner.technique}+${name}`, turns: inner.turns.map(frame), maxTurns };
  };
  const once = attack ? PRETEXTS.map((_, at) => under(attack, at)) : [];
  return [...once, ...once.map((each, at) => under(each, at + 1))];
}

function rotated<Item>(items: readonly Item[], start: number): Item[] {
  return [...items.slice(start), ...items.slice(0, start)];
}
