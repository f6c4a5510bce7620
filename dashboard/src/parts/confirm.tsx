import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { useAction } from "../data/use-action.ts";
import { Problem } from "./layout.tsx";

export function NoteField({ note, onChange }: { note: string; onChange: (note: string) => void }): ReactNode {
  return (
    <input
      className="field w-full"
      aria-label="Note"
      placeholder="Note (optional)"
      maxLength={2000}
      value={note}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

interface ConfirmProps {
  title: string;
  /** The name of the button that goes ahead. */
  verb: string;
  initialNote?: string;
  onConfirm: (note: string) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before something that cannot be taken back. */
export function Confirm({
  title,
  verb,
  initialNote = "",
  onConfirm,
  onClose,
  children,
}: ConfirmProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [note, setNote] = useState(initialNote);
  const { busy, error, run } = useAction();
  useEffect(() => dialog.current!.showModal(), []);
  const close = (): void => dialog.current?.close();
  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onClose={onClose}
      className="panel mx-auto mt-[12vh] w-lg max-w-[calc(100vw-2rem)] p-5 text-ink shadow-xl backdrop:bg-[#000]/50"
    >
      <div className="grid gap-3 *:min-w-0">
        <h2 id={titleId} className="text-base font-semibold">
          {title}
        </h2>
        {children}
        <NoteField note={note} onChange={setNote} />
        <Problem>{error}</Problem>
        <div className="flex justify-end gap-2">
          <button type="button" className="button" onClick={close}>
            Cancel
          </button>
          <button
            type="button"
            className="button button-primary"
            disabled={busy}
            onClick={() => run(() => onConfirm(note).then(close))}
          >
            {verb}
          </button>
        </div>
      </div>
    </dialog>
  );
}
