package io.runix.fuse.launch;

import java.util.Locale;

/** The general options of {@code mount} that change how the kernel treats a Runix mount. */
public enum KernelOption {
    NOEXEC,
    /** Runix's own: the kernel lets every user who is let in do all that the owner may. */
    NOPERM,
    NOSYMFOLLOW,
    SYNC;

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
