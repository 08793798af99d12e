import { useEffect, useState } from "preact/hooks";

/** Takes a file that is dropped on the page, or text that is pasted into no field. True while one is dragged. */
export function useIncoming(wanted: boolean, onRoster: (roster: File | string) => void): boolean {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    if (!wanted) return;
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      const file = event.dataTransfer.files[0];
      if (event.type === "drop" && file) onRoster(file);
    };
    const onPaste = (event: ClipboardEvent) => {
      const text = event.clipboardData?.getData("text/plain");
      if (!text?.trim() || document.querySelector("dialog[open], input:focus")) return;
      event.preventDefault();
      onRoster(text);
    };
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, listening);
    addEventListener("paste", onPaste, listening);
    return () => listening.abort();
  }, [wanted, onRoster]);
  return dragging;
}
