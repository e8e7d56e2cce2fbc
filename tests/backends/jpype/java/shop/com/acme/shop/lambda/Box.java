package com.acme.shop.lambda;

import java.util.function.IntSupplier;

public class Box<T> {
    private final T content;

    public Box(T content) { this.content = content; }

    public T get() { return content; }

    public static class Runner<T extends IntSupplier> {
        public int run(T supplier) { return supplier.getAsInt(); }
    }
}
