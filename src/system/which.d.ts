// The part that we use of a library that comes without types.
declare module "which" {
  export function sync(command: string, options: { nothrow: true; pathExt: string }): string | null;
}
