package io.runix.common.rpc;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The heap that a message's objects take, beside its bytes. Two bytes on the wire can stand for an object of a hundred. */
public final class ParsedSize {
    private static final int OBJECT_BYTES = 128;
    /** Its number gets a map entry and five lists. */
    private static final int UNKNOWN_FIELD_BYTES = 256;
    /** No request nests deeper. */
    private static final int MAX_DEPTH = 16;

    private ParsedSize() {}

    public static long of(Message message) {
        try {
            return of(message.toByteArray(), message.getDescriptorForType());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Makes no object for what it counts. */
    static long of(byte[] wire, Descriptor type) throws IOException {
        return count(CodedInputStream.newInstance(wire), type, 0);
    }

    private static long count(CodedInputStream in, Descriptor type, int depth) throws IOException {
        long bytes = 0;
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
            int kind = WireFormat.getTagWireType(tag);
            if (kind == WireFormat.WIRETYPE_START_GROUP || kind == WireFormat.WIRETYPE_END_GROUP || depth > MAX_DEPTH) {
                throw new InvalidProtocolBufferException("it has a group, or nests too deeply");
            }
            if (field == null || field.getLiteType().getWireType() != kind) {
                bytes += UNKNOWN_FIELD_BYTES;
                in.skipField(tag);
            } else if (field.getType() == FieldDescriptor.Type.MESSAGE) {
                int outer = in.pushLimit(in.readRawVarint32());
                bytes += OBJECT_BYTES + count(in, field.getMessageType(), depth + 1);
                in.popLimit(outer);
            } else {
                bytes += kind == WireFormat.WIRETYPE_LENGTH_DELIMITED || field.isRepeated() ? OBJECT_BYTES : 0;
                in.skipField(tag);
            }
        }
        return bytes;
    }
}
