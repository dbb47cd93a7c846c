// The parts of the vendored libraries that the modules use.
declare global {
  const htmx: {
    process(element: Element): void;
    trigger(element: Element, name: string, detail?: object): void;
    ajax(verb: string, path: string, context?: object): Promise<void>;
  };

  const Idiomorph: {
    morph(current: Element, next: Element, config: {
      callbacks: {
        beforeNodeMorphed(current: Node): boolean;
        beforeNodeRemoved(current: Node): boolean;
        beforeAttributeUpdated(name: string, element: Element): boolean;
      };
    }): void;
  };

  interface DocumentEventMap {
    "htmx:confirm": CustomEvent<{ elt: HTMLElement; issueRequest(skipConfirmation: boolean): void }>;
    "htmx:configRequest": CustomEvent<{ headers: Record<string, string> }>;
    "htmx:beforeOnLoad": CustomEvent<{ xhr: XMLHttpRequest }>;
    "htmx:xhr:progress": CustomEvent<{ loaded: number; total: number }>;
    "htmx:beforeSend": CustomEvent<{ elt: HTMLElement; xhr: XMLHttpRequest; requestConfig: { verb: string } }>;
  }
}

export {};
