import type { ZodType, z } from "zod";

export type Zod = typeof z;

/** What an option holds. Zod is handed in and not imported, so that `--help` starts without loading it. */
export interface ValueType<Value> {
  schema(z: Zod): ZodType<Value>;
  /** How a flag's argument is read. Without one, the flag takes no argument. */
  reading?: "text" | "number" | "repeated" | "commas";
  /** The argument's name in `--help`. */
  argument?: string;
  choices?: readonly string[];
}

export const BOOLEAN: ValueType<boolean> = { schema: (z) => z.boolean() };
export const IDS: ValueType<readonly string[]> = { ...texts("ids"), reading: "commas" };
export const FILE = text("file");
export const ADDRESS = text("url");
export const COUNT = whole(1);

export function text(argument: string, schema: (z: Zod) => ZodType<string> = (z) => z.string()): ValueType<string> {
  return { argument, reading: "text", schema };
}

export function texts(argument: string, each = text(argument).schema): ValueType<readonly string[]> {
  return { argument, reading: "repeated", schema: (z) => z.array(each(z)) };
}

export function oneOf<const Choice extends string>(choices: readonly Choice[]): ValueType<Choice> {
  return { argument: "name", reading: "text", choices, schema: (z) => z.enum(choices) };
}

export function number(argument: string, schema: (z: Zod) => ZodType<number>): ValueType<number> {
  return { argument, reading: "number", schema };
}

export function whole(least: number, most = Number.MAX_SAFE_INTEGER): ValueType<number> {
  return number("n", (z) => z.int().min(least).max(most));
}

export function seconds(most: number): ValueType<number> {
  return number("seconds", (z) => z.number().positive().max(most));
}

/** One row of the table of options. */
export interface OptionRow<Value = unknown, Commands extends string = string> {
  type: ValueType<Value>;
  /** The commands that take its flag, with spaces between them. */
  commands: Commands;
  help: string;
  /** Whether `leaktight.yaml` takes it. */
  inConfig: boolean;
  /** Whether the library takes it. */
  inLibrary: boolean;
  /** Its heading in `--help`. */
  group?: string;
  /** By default, the option's name with hyphens. */
  flag?: string;
  short?: string;
  /** Adds a `--no-` flag, with this help. */
  negation?: string;
  /** Replaces `help` for these commands. */
  helpIn?: Record<string, string>;
  conflicts?: string[];
  /** What stands for its argument in a command that is suggested, since the real one may be confidential. */
  mask?(argument: string): string;
}

type Extras = Pick<OptionRow, "flag" | "short" | "negation" | "helpIn" | "conflicts" | "mask">;

function rowMaker<InConfig extends boolean, InLibrary extends boolean>(inConfig: InConfig, inLibrary: InLibrary) {
  return <Value, Commands extends string>(type: ValueType<Value>, commands: Commands, help: string, more?: Extras) => {
    const row: Omit<OptionRow<Value, Commands>, "inConfig" | "inLibrary"> = { type, commands, help, ...more };
    return { ...row, inConfig, inLibrary };
  };
}

/** A flag, a setting in `leaktight.yaml`, and an option of the library. */
export const option = rowMaker(true, true);
/** A flag and a setting. */
export const setting = rowMaker(true, false);
/** A flag and an option of the library, for what belongs to one run. */
export const perRun = rowMaker(false, true);
export const flag = rowMaker(false, false);

export function group<Rows extends Record<string, OptionRow>>(heading: string, rows: Rows): Rows {
  for (const row of Object.values(rows)) row.group = heading;
  return rows;
}
