// A token travels through a channel that every player can overhear, so it is sealed for the one who asked.
// The browser's own cryptography is missing from pages served over plain HTTP, as Foundry often is.
import { base64Decode, base64Encode } from "@bufbuild/protobuf/wire";
import nacl from "tweetnacl";

export interface Envelope {
  /** The public key of the one who may open it. */
  to: string;
  from: string;
  nonce: string;
  box: string;
}

export class Keys {
  private readonly pair = nacl.box.keyPair();
  readonly public = base64Encode(this.pair.publicKey);

  seal(text: string, to: string): Envelope {
    const nonce = nacl.randomBytes(nacl.box.nonceLength);
    const box = nacl.box(new TextEncoder().encode(text), nonce, base64Decode(to), this.pair.secretKey);
    return { to, from: this.public, nonce: base64Encode(nonce), box: base64Encode(box) };
  }

  /** Gives nothing when the envelope is for someone else. */
  open({ to, from, nonce, box }: Envelope): string | undefined {
    if (to !== this.public) return undefined;
    const bytes = nacl.box.open(
      base64Decode(box),
      base64Decode(nonce),
      base64Decode(from),
      this.pair.secretKey,
    );
    return bytes ? new TextDecoder().decode(bytes) : undefined;
  }
}
