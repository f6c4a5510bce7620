import type { Field } from "../../input/field.ts";

/** Reads a scalar as text. */
export type TextReader = (field: Field) => string;

/** Undoes two habits of YAML that would silently change a test: `49.90` as 49.9, and `order #123` as `order`. */
export function textReader(fileText: string): TextReader {
  const lines = fileText.split("\n");
  return (field) => {
    const { value } = field;
    const { line = 0, column = 1 } = field.place ?? {};
    const written = lines[line - 1]?.slice(column - 1) ?? "";
    if (typeof value !== "string") {
      const [token = ""] = /^[\w.+-]+/.exec(written) ?? [];
      return Number(token) === value || token.toLowerCase() === String(value) ? token : String(value);
    }
    if (written.startsWith(value) && /^ #[^\s#]/.test(written.slice(value.length))) {
      field.report('YAML drops everything from "#" on as a comment. Put the whole text in quotes.');
    }
    return value;
  };
}
