package com.acme.shop;

import java.lang.annotation.Documented;

@Documented
public @interface Nullable {}
