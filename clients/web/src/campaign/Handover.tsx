/** Hands a link to someone else: as a QR code, and as text to copy. */
import type { Client } from "@turnlog/client";
import { useState } from "preact/hooks";
import { encode } from "uqr";

import { usePublicUrl } from "../live/answer.js";

/** A link to the page as others reach it, once the server has said how. */
export function useLink(client: Client, parts: Record<string, string>): string | undefined {
  const site = usePublicUrl(client);
  return site && `${site}/#${new URLSearchParams(parts)}`;
}

export function LocalOnly({ link }: { link?: string }) {
  if (!link || !/^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(link).hostname)) return null;
  return (
    <p class="caution">
      Links from here work on this computer only. To let phones in, start the server with{" "}
      <code>turnlog serve --host 0.0.0.0</code>, open the link that it prints, and invite from there.
    </p>
  );
}

export function QrCode({ text }: { text: string }) {
  const { data, size } = encode(text, { border: 4 });
  const path = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return (
    <svg
      class="qr"
      viewBox={`0 0 ${size} ${size}`}
      role="img"
      aria-label="The link as a QR code"
      shape-rendering="crispEdges"
    >
      <rect width={size} height={size} fill="#fff" />
      <path d={path} fill="#000" />
    </svg>
  );
}

export function LinkToCopy({ label, link }: { label: string; link: string }) {
  const [copied, setCopied] = useState(false);
  return (
    <div class="link">
      <label class="field">
        {label}
        <input readOnly value={link} onFocus={({ currentTarget }) => currentTarget.select()} />
      </label>
      <button
        type="button"
        onClick={({ currentTarget }) => {
          // The newer clipboard interface is missing from pages served over plain HTTP, as on a home network.
          currentTarget.parentElement?.querySelector("input")?.select();
          setCopied(document.execCommand("copy"));
        }}
      >
        {copied ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

interface Props {
  client: Client;
  token: string;
  name?: string;
  /** Adds the link for streaming software. */
  overlay?: boolean;
}

export function Handover({ client, token, name, overlay }: Props) {
  const link = useLink(client, { token });
  if (!link) return <p role="status">Making the link…</p>;
  return (
    <>
      <QrCode text={link} />
      <LinkToCopy label={`Link for ${name}`} link={link} />
      {overlay && <LinkToCopy label="Transparent overlay for streaming" link={`${link}&screen=overlay`} />}
      <small>It is shown only now. Whoever has it can join as {name}.</small>
    </>
  );
}
