package com.acme.shop;

abstract class Building {
    public int rooms(String... names) { return names.length; }
}
