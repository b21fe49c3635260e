package io.runix.master.replication;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;

import io.runix.common.format.FormatStamp;
import io.runix.common.process.LocalDirectories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/** The format of a master's directory. That of the first release stays for as long as that release can read the store. */
public final class DirectoryStamp {
    private static final FormatStamp FORMAT = new FormatStamp("master", 2);

    private final Path directory;
    private boolean raised;

    DirectoryStamp(Path directory) {
        this.directory = directory;
    }

    /** Beside a Raft log, a stamp that does not parse is damaged, and not another program's. Nothing else depends on it. */
    public static void claim(Path directory) throws IOException {
        if (new RaftDirectory(directory).hasIdentity() && FORMAT.removeIfDamaged(directory)) {
            LoggerFactory.getLogger(DirectoryStamp.class)
                    .error(
                            "This master's state is damaged ({}). It writes that file anew.",
                            directory.resolve("FORMAT"));
        }
        FORMAT.claim(directory);
    }

    /** Call it before the store gets anything that the first release would misread. */
    synchronized void raise() throws IOException {
        if (!raised) {
            Path draft = directory.resolve("FORMAT.new");
            Files.writeString(
                    draft, "runix " + FORMAT.name() + " " + FORMAT.version() + "\n", CREATE, TRUNCATE_EXISTING, SYNC);
            LocalDirectories.publish(draft, directory.resolve("FORMAT"));
            raised = true;
        }
    }
}
